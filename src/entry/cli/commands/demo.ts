import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { plural } from '../../../base/text/terminal.ts';
import type { LobbyNews } from '../../../run/supervisor/events.ts';
import { runRing } from '../../../run/supervisor/ring.ts';
import { parsePort } from '../../../setup/config/web.ts';
import { Crowd } from '../../demo/crowd.ts';
import { demoRing } from '../../demo/ring.ts';
import { Screen } from '../../demo/screen.ts';
import { Companion } from '../companion.ts';
import { argument, examples } from '../options.ts';

export function configure(command: Command): void {
  examples(command, 'lobbyring demo --port 7464')
    .option('--port <port>', "the dashboard's port on 127.0.0.1 (default: any that is free)", argument(parsePort))
    .option('--once', 'exit after one crowd has come and gone')
    .action(async (options: { port?: number; once?: true }) => {
      const ending = new AbortController();
      for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']) process.on(name, () => ending.abort());
      process.stdout.on('error', () => ending.abort());
      const dir = mkdtempSync(join(tmpdir(), 'lobbyring-demo-'));
      try {
        await demo(dir, options.port ?? 0, options.once ?? false, ending.signal);
      } finally {
        rmSync(dir, { recursive: true, force: true });
      }
      console.log('The demo has ended, and its files are gone. For a real game, start with: lobbyring init ddnet');
    });
}

async function demo(dir: string, port: number, once: boolean, ending: AbortSignal): Promise<void> {
  const config = demoRing(dir);
  const screen = new Screen(config);
  screen.pin('lobbyring demo. The ring is real; the game and its players are SIMULATED. Ctrl-C ends it.');
  screen.pin(`From another terminal, try: lobbyring restart 1 --config ${config.path}`);
  const ring = await runRing(config, (lobby, news) => {
    const message = narrate(news);
    if (message) screen.say(lobby === undefined ? message : `lobby ${lobby}: ${message}`);
  });
  const dashboard = new Companion(['serve', '--config', config.path, '--port', String(port)], (line) =>
    screen.pin(line.trim()),
  );
  try {
    await new Crowd(config, ending, (message) => screen.say(message)).play(once ? 1 : Number.POSITIVE_INFINITY);
  } finally {
    ring.signal('quit');
    await Promise.all([ring.done, dashboard.stop()]);
    screen.close();
  }
}

function narrate(news: LobbyNews): string | undefined {
  if (news.type === 'notice') return news.turn && news.message;
  if (news.type !== 'record') return undefined;
  const { team0Score, team1Score, arenaName, killData } = news.record;
  return `match finished ${team0Score}-${team1Score} on ${arenaName}, and recorded with ${plural(killData.length, 'kill')}`;
}
