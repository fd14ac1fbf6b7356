import { takesPlayers } from '../../run/status/seats.ts';
import type { RingStatus } from '../../run/status/types.ts';
import { anonymousStatus } from './anonymous.ts';
import {
  type App,
  below,
  chosen,
  createApp,
  type Handle,
  NO_NAMES,
  NO_ROUTE,
  type Subject,
  unreadable,
} from './app.ts';
import type { Feed } from './feed.ts';
import type { History } from './history/history.ts';
import { RANGES } from './history/samples.ts';
import { formatMetrics } from './metrics.ts';
import type { PageFacts } from './page-facts.ts';
import { frame, type Streams } from './streams.ts';
import type { VisitsPage } from './visits.ts';

export interface RingParts {
  site(): PageFacts;
  feed: Feed;
  history: History;
  /** The routes under /data that query match records. */
  records: Handle;
  visits(status: RingStatus, since: number): VisitsPage;
  log(line: string): void;
}

const VIEWS = ['/', '/matches', '/matches/:id', '/players', '/arenas', '/activity', '/visits', '/wake', '/lobbies/:id'];

/** A ring that is down on purpose, as in scheduled downtime, must not fail a rolling update. */
export function isReady({ lobbies }: RingStatus): boolean {
  return lobbies.some(takesPlayers) || lobbies.every(({ state }) => state === 'down' || state === 'held');
}

export function ringApp({ site, feed, history, records, visits, log }: RingParts): { app: App; streams: Streams } {
  const current = (): RingStatus => {
    const reading = feed.current();
    if (reading.status) return reading.status;
    throw unreadable(reading.fault, site().public);
  };
  const subject: Subject = {
    site,
    log,
    status: () => (site().public ? anonymousStatus(current()) : current()),
    unready: () => (isReady(current()) ? undefined : 'no lobby is ready'),
    metrics: () => formatMetrics(current(), streams.size),
    savings: (period) => current() && history.savings(period),
    latestSamples: () => current() && history.samples('15m').slice(-3),
  };
  const { app, streams, publish } = createApp(subject, VIEWS);
  feed.setMaxListeners(0).on('change', publish);
  feed.on('records', () => streams.send(frame('records', {})));
  app.get('/data/history', (c) => {
    feed.current();
    return c.json(history.samples(chosen(c, 'range', RANGES, '15m')));
  });
  app.get('/data/visits', (c) => {
    if (site().public) return c.json({ error: NO_NAMES }, 403);
    return c.json(visits(current(), Number(c.req.query('since')) || 0));
  });
  app.get('/data/*', async (c) => {
    const response = await records(below(c, 1), c.env);
    return response.status === 404 ? c.json({ error: NO_ROUTE }, 404) : response;
  });
  return { app, streams };
}
