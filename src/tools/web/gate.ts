import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { csrf } from 'hono/csrf';
import { HTTPException } from 'hono/http-exception';
import * as v from 'valibot';
import { describeError } from '../../base/errors.ts';
import type { WebSettings } from '../../setup/config/web.ts';
import { channelOf, isForeign } from './access/channel.ts';
import { bearerOf, Door } from './access/door.ts';
import { accessPlaceOf } from './access/place.ts';
import { type App, FAILED, type Handle, NO_ROUTE, READ_ONLY } from './app.ts';
import { Desk } from './control/desk.ts';
import { bodyOf, controlRoutes, memberOf } from './control/routes.ts';
import { wakeRoute } from './control/wake.ts';
import { dashboardOf } from './dashboard.ts';
import type { FollowedHost } from './followed-host.ts';

const LARGEST_BODY = 16 * 1024;
const FOREIGN = 'This request was made by another site.';

export interface Gate {
  fetch: Handle;
  /** Strangers get only the public page. */
  closed(): boolean;
  close(): void;
}

/** Every request comes through here: it is told who asks, and then goes to the controls or to that viewer's dashboard. */
export function gateOf(host: FollowedHost, settings: WebSettings, log: (line: string) => void): Gate {
  const door = new Door(accessPlaceOf(host.config), settings, log);
  host.on('config', () => door.move(accessPlaceOf(host.config)));
  const desk = new Desk(host.given, () => door.place, log);
  const controls = controlRoutes(host, desk);
  const dashboard = dashboardOf(host, settings.public, log);
  const forms = csrf({ origin: (_, c) => !isForeign(c.env.incoming, channelOf(c.env.incoming), settings.url) });
  const tooLarge = (): never => {
    throw new HTTPException(413, { message: `A body may have ${LARGEST_BODY} bytes.` });
  };

  const app: App = new Hono();
  app.post(
    '*',
    (c, next) => {
      const wakes = settings.wake && c.req.path.endsWith('/wake');
      if (!door.closed && !wakes) throw new HTTPException(405, { message: READ_ONLY });
      if (isForeign(c.env.incoming, channelOf(c.env.incoming), settings.url))
        throw new HTTPException(403, { message: FOREIGN });
      return next();
    },
    (c, next) => {
      // The adapter's own kind of request cannot be copied, as the limit does with a body that comes in chunks.
      const { url, headers, body } = c.req.raw;
      if (headers.has('Transfer-Encoding'))
        c.req.raw = new Request(url, { method: 'POST', headers, body, duplex: 'half' } as RequestInit);
      return next();
    },
    bodyLimit({ maxSize: LARGEST_BODY, onError: tooLarge }),
    // It is read before the asker is known, so that nobody can send it slowly and be revoked meanwhile.
    (c, next) => c.req.text().then(next),
  );
  app.use(door.identify);
  // A page of another site can send a form with our cookie, though not with a token.
  app.post('*', (c, next) => (c.env.viewer?.member && bearerOf(c) === undefined ? forms(c, next) : next()));

  app.post('/api/sign-in', async (c) => {
    const { link } = await bodyOf(c, v.strictObject({ link: v.string('should be text') }));
    const member = door.signIn(c, link);
    desk.signedIn(member.name, channelOf(c.env.incoming).source);
    return c.json(member);
  });
  app.post('/api/sign-out', (c) => {
    memberOf(c);
    door.signOut(c);
    return c.json({});
  });
  if (settings.wake) controls.app.post('/api/lobbies/:id/wake', wakeRoute(host));
  for (const base of ['/', '/rings/:ring']) app.route(base, controls.app);
  app.notFound((c) => {
    if (c.req.method !== 'POST') return dashboard(c.req.raw, c.env);
    memberOf(c);
    return c.json({ error: NO_ROUTE }, 404);
  });
  app.onError((error, c) => {
    if (!(error instanceof HTTPException)) {
      log(`${c.req.path}: ${describeError(error)}`);
      return c.json({ error: FAILED }, 500);
    }
    if (error.status === 401) c.header('WWW-Authenticate', 'Bearer');
    if (error.status === 405) c.header('Allow', 'GET, HEAD');
    if (error.status === 413) c.header('Connection', 'close');
    return c.json({ error: error.message || FOREIGN }, error.status);
  });
  return {
    fetch: app.fetch,
    closed: () => door.closed,
    close() {
      door.close();
      controls.close();
    },
  };
}
