import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { type Context, Hono } from 'hono';
import { etag } from 'hono/etag';
import { HTTPException } from 'hono/http-exception';
import { describeError } from '../../base/errors.ts';
import { printableJson } from '../../base/text/terminal.ts';
import type { Viewer } from './access/roles.ts';
import type { Sample } from './history/samples.ts';
import { PERIODS, type Period } from './history/tallies.ts';
import type { Savings } from './history/usage.ts';
import { METRICS_TYPE } from './metrics.ts';
import { assets, page } from './page.ts';
import type { PageFacts, Pulse } from './page-facts.ts';
import { frame, MOST_STREAMS, Streams } from './streams.ts';

export type Env = { Bindings: HttpBindings & { viewer?: Viewer } };
export type App = Hono<Env>;
export type Handle = (request: Request, env: Env['Bindings']) => Response | Promise<Response>;

/** A ring or a host, as the routes that they share see it. Each throws an HTTPException if it cannot be read. */
export interface Subject {
  site(): PageFacts;
  /** As this visitor may see it. */
  status(): object;
  /** Why players cannot join, if that is not on purpose. */
  unready(): string | undefined;
  metrics(): Promise<string>;
  savings(period: Period): Savings;
  latestSamples(): Sample[];
  log(line: string): void;
}

/** The routes of any dashboard. `publish` sends the status to its streams. */
export function createApp(subject: Subject, views: string[]): { app: App; streams: Streams; publish(): void } {
  /** A stream that cannot be given the truth ends, and its client learns why when it connects again. */
  const send = (next: () => Buffer): void => {
    try {
      if (streams.size > 0) streams.send(next());
    } catch {
      streams.end();
    }
  };
  const status = (): Buffer => frame('status', subject.status());
  const pulse = (): Buffer =>
    frame('sample', { samples: subject.latestSamples(), site: subject.site() } satisfies Pulse);
  const streams = new Streams(() => send(pulse));

  const app: App = new Hono();
  app.get('/healthz', (c) => subject.status() && c.text('ok\n'));
  app.get('/readyz', (c) => {
    const why = subject.unready();
    return why === undefined ? c.text('ok\n') : c.text(`${why}\n`, 503);
  });
  app.get('/metrics', async (c) => c.body(await subject.metrics(), 200, { 'Content-Type': METRICS_TYPE }));
  app.get('/api/status', (c) => c.body(printableJson(subject.status()), 200, { 'Content-Type': 'application/json' }));
  app.get('/api/events', (c) => {
    if (streams.size >= MOST_STREAMS) throw new HTTPException(503, { message: `${MOST_STREAMS} streams are open.` });
    const first = Buffer.concat([status(), pulse()]);
    if (c.env.incoming.method === 'HEAD') return c.body(null, 200, { 'Content-Type': 'text/event-stream' });
    streams.open(c.env.outgoing, first);
    return RESPONSE_ALREADY_SENT;
  });
  // What is under /data is the page's own, and may change with it.
  app.get('/data/saved', (c) => c.json(subject.savings(chosen(c, 'period', PERIODS, '24h'))));
  app.get('/assets/:name', etag(), assets);
  for (const path of [...views, '/sign-in', '/actions']) app.get(path, (c) => page(c, subject.site(), 200));
  app.notFound((c) => {
    if (c.req.method === 'POST') return c.json({ error: READ_ONLY }, 405);
    return /^\/(api|data)\//.test(c.req.path) ? c.json({ error: NO_ROUTE }, 404) : page(c, subject.site(), 404);
  });
  app.onError((error, c) => {
    if (error instanceof HTTPException) return c.json({ error: error.message }, error.status);
    subject.log(`${c.req.path}: ${describeError(error)}`);
    return c.json({ error: subject.site().public ? FAILED : describeError(error) }, 500);
  });
  return { app, streams, publish: () => send(status) };
}

export const READ_ONLY = 'This server only reads, until its operator invites someone.';
export const NO_ROUTE = 'There is no such route.';
export const NO_NAMES = 'This dashboard is public, and does not name players.';
export const FAILED = 'The server failed. Its log says why.';

export function unreadable(fault: string, anonymous: boolean): HTTPException {
  return new HTTPException(503, { message: `The game's status cannot be read${anonymous ? '' : `: ${fault}`}.` });
}

/** The one of `options` that the query names. */
export function chosen<K extends string>(c: Context, name: string, options: Record<K, unknown>, usual: NoInfer<K>): K {
  const text = c.req.query(name) ?? usual;
  if (Object.hasOwn(options, text)) return text as K;
  throw new HTTPException(400, { message: `${name} should be one of ${Object.keys(options).join(', ')}.` });
}

/** The request as the routes mounted at its first `depth` segments should see it. */
export function below(c: Context, depth: number): Request {
  const url = new URL(c.req.url);
  url.pathname = url.pathname
    .split('/')
    .slice(depth + 1)
    .join('/');
  return new Request(url, { method: c.req.method, headers: c.req.raw.headers });
}
