import type { Command } from 'commander';
import { findLobby, loadRing } from '../../config/ring.ts';
import { Watcher } from '../../control/watcher.ts';
import { UserError } from '../../errors.ts';
import { parseCount } from '../../input/kinds.ts';
import { LogReader } from '../../records/log-reader.ts';
import { printable } from '../../text/terminal.ts';
import { argument, configOption, examples } from '../options.ts';

export function configure(command: Command): void {
  examples(command, 'lobbyring logs 1 -n 20 -f')
    .argument('<lobby>', 'a lobby number')
    .option('-f, --follow', 'go on printing, through respawns')
    .option('-n, --lines <count>', 'begin with only the last lines', argument(parseCount))
    .addOption(configOption())
    .action((name: string, options: { config: string; follow?: true; lines?: number }) => {
      const { logdir } = findLobby(loadRing(options.config), name);
      const reader = new LogReader(logdir);
      if (!reader.found && !options.follow) throw new UserError(`lobby ${name} has no log yet in ${logdir}`);
      const show = (last = Number.POSITIVE_INFINITY): void => {
        const lines = reader.read().split('\n').slice(0, -1);
        const shown = lines.slice(Math.max(0, lines.length - last));
        process.stdout.write(shown.map((line) => `${printable(line, true)}\n`).join(''));
      };
      process.stdout.on('error', () => process.exit());
      if (options.follow)
        new Watcher([{ path: logdir, accepts: (file) => file.endsWith('-lobby.log.gz') }], () => show());
      show(options.lines);
    });
}
