import type { RingConfig } from '../config/ring.ts';
import type { WebSettings } from '../config/web.ts';
import type { Webhook } from '../config/webhook.ts';
import { Notifier } from '../publish/webhooks/notifier.ts';
import { recordFinder } from '../records/finder.ts';
import { readRingStatus } from '../status/read.ts';
import { watchRing } from '../status/watch.ts';
import { Feed } from './feed.ts';
import type { Dashboard } from './server.ts';

export interface Service {
  url: string | undefined;
  close(): Promise<void>;
}

/** Follows a ring's files, for the dashboard if there are settings for one, and for any webhooks. */
export async function serve(
  config: RingConfig,
  settings: WebSettings | undefined,
  hooks: Webhook[],
  log: (line: string) => void,
): Promise<Service> {
  const feed = new Feed(
    {
      read: () => readRingStatus(config),
      watch: (onChange) => watchRing(config, onChange),
      newRecords: settings ? recordFinder(config.lobbies, log) : () => [],
    },
    log,
  );
  let dashboard: Dashboard | undefined;
  try {
    dashboard = settings && (await openDashboard(config, settings, feed, log));
  } catch (error) {
    feed.close();
    throw error;
  }
  const notifier = hooks.length > 0 ? new Notifier(config, hooks, log) : undefined;
  notifier?.look(feed.status);
  feed.on('read', (status) => notifier?.look(status));
  return {
    url: dashboard?.url,
    async close() {
      feed.close();
      dashboard?.close();
      await notifier?.close();
    },
  };
}

async function openDashboard(config: RingConfig, settings: WebSettings, feed: Feed, log: (line: string) => void) {
  const [{ listen }, { recordRoutes }] = await Promise.all([import('./server.ts'), import('./record-routes.ts')]);
  const locked = config.lobbies.filter(({ password }) => password !== '').map(({ ring }) => ring.id);
  const site = { game: config.game.title, public: settings.public, locked };
  return listen(settings, { site, feed, records: recordRoutes(config, settings.public), log });
}
