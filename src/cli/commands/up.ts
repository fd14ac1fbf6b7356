import type { Command } from 'commander';
import { loadRing, type RingConfig } from '../../config/ring.ts';
import { runRing } from '../../supervisor/ring.ts';
import { plural } from '../../text/terminal.ts';
import type { Companion } from '../companion.ts';
import { configOption, examples } from '../options.ts';
import { logNews, obeySignals, say } from '../signals.ts';

export function configure(command: Command): void {
  examples(command, 'lobbyring up --config /srv/game/lobbyring.toml')
    .addOption(configOption())
    .action(async (options: { config: string }) => {
      const config = loadRing(options.config);
      const beside = await companionCommands(config);
      const companions: Companion[] = [];
      process.exitCode = await obeySignals(async () => {
        const Beside = beside.length > 0 ? (await import('../companion.ts')).Companion : undefined;
        const ring = await runRing(config, (lobby, news) =>
          logNews(news, lobby === undefined ? '' : `lobby ${lobby}: `),
        );
        say(
          `running a ring of ${plural(config.lobbies.length, 'lobby', 'lobbies')} for ${config.game.title} in ${config.dir}`,
        );
        if (Beside) companions.push(...beside.map((args) => new Beside([...args, '--config', config.path])));
        return ring;
      });
      await Promise.all(companions.map((companion) => companion.stop()));
    });
}

/** The commands that the config asks for beside the ring. A fault in their tables is reported before any game starts. */
async function companionCommands(config: RingConfig): Promise<string[][]> {
  const { sync, web, webhook } = config.sections;
  const commands: string[][] = [];
  if (sync !== undefined || Object.keys(process.env).some((name) => name.startsWith('SNAPGS_SYNC_'))) {
    const { hasBuckets, loadSync } = await import('../../config/sync.ts');
    if (hasBuckets(loadSync(config))) commands.push(['sync', '--watch']);
  }
  if (web !== undefined) (await import('../../config/web.ts')).webSettings(config);
  if (webhook !== undefined) (await import('../../config/webhook.ts')).webhooks(config);
  if (web !== undefined) commands.push(['serve']);
  else if (webhook !== undefined) commands.push(['serve', '--no-dashboard']);
  return commands;
}
