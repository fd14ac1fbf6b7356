import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import { etag } from 'hono/etag';
import { HTTPException } from 'hono/http-exception';
import { describeError } from '../errors.ts';
import type { RingStatus } from '../status/types.ts';
import { anonymousStatus } from './anonymous.ts';
import type { Feed } from './feed.ts';
import { History, isRange, RANGES } from './history.ts';
import { formatMetrics, METRICS_TYPE } from './metrics.ts';
import { assets, page } from './page.ts';
import type { Site } from './site.ts';
import { frame, MOST_STREAMS, Streams } from './streams.ts';

export interface AppParts {
  site: Site;
  feed: Feed;
  /** The routes under /data that query match records. */
  records: Hono;
  log(line: string): void;
}

const VIEWS = ['/', '/matches', '/matches/:id', '/players', '/arenas', '/activity'];

export function createApp({ site, feed, records, log }: AppParts): Hono<{ Bindings: HttpBindings }> {
  const shown = site.public ? anonymousStatus : (status: RingStatus): RingStatus => status;
  const streams = new Streams();
  const history = new History(feed.status, Date.now());
  feed.on('change', (status) => streams.send(frame('status', shown(status))));
  feed.on('records', () => streams.send(frame('records', {})));
  feed.on('tick', (status) => {
    history.add(status, Date.now());
    const sample = history.samples('15m').at(-1);
    if (sample) streams.send(frame('sample', sample));
  });

  /** A stale status must not pass for a live one. */
  const current = (): RingStatus => {
    if (feed.fault === undefined) return feed.status;
    throw new HTTPException(503, { message: `The ring cannot be read${site.public ? '' : `: ${feed.fault}`}.` });
  };

  const app = new Hono<{ Bindings: HttpBindings }>();
  app.get('/healthz', (c) => current() && c.text('ok\n'));
  app.get('/readyz', (c) => {
    const { lobbies } = current();
    // A ring that is down on purpose, as in scheduled downtime, must not fail a rolling update.
    const well = lobbies.some(({ ready }) => ready) || lobbies.every(({ state }) => state === 'down');
    return well ? c.text('ok\n') : c.text('no lobby is ready\n', 503);
  });
  app.get('/metrics', async (c) =>
    c.body(await formatMetrics(current(), streams.size), 200, { 'Content-Type': METRICS_TYPE }),
  );
  app.get('/api/status', (c) => c.json(shown(current())));
  app.get('/api/events', (c) => {
    if (streams.size >= MOST_STREAMS) throw new HTTPException(503, { message: `${MOST_STREAMS} streams are open.` });
    const first = frame('status', shown(current()));
    if (c.env.incoming.method === 'HEAD') return c.body(null, 200, { 'Content-Type': 'text/event-stream' });
    streams.open(c.env.outgoing, first);
    return RESPONSE_ALREADY_SENT;
  });
  // What is under /data is the page's own, and may change with it.
  app.get('/data/history', (c) => {
    const range = c.req.query('range') ?? '15m';
    if (isRange(range)) return c.json(history.samples(range));
    throw new HTTPException(400, { message: `range should be one of ${Object.keys(RANGES).join(', ')}.` });
  });
  app.route('/data', records);
  app.get('/assets/:name', etag(), assets());
  for (const path of VIEWS) app.get(path, (c) => page(c, site, 200));
  app.notFound((c) =>
    /^\/(api|data)\//.test(c.req.path) ? c.json({ error: 'There is no such route.' }, 404) : page(c, site, 404),
  );
  app.onError((error, c) => {
    if (error instanceof HTTPException) return c.json({ error: error.message }, error.status);
    log(`${c.req.path}: ${describeError(error)}`);
    return c.json({ error: site.public ? 'The server failed. Its log says why.' : describeError(error) }, 500);
  });
  return app;
}
