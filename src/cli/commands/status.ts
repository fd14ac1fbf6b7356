import type { Command } from 'commander';
import { loadRing } from '../../config/ring.ts';
import { formatStatus } from '../../status/format.ts';
import { readRingStatus } from '../../status/read.ts';
import type { RingStatus } from '../../status/types.ts';
import { watchRing } from '../../status/watch.ts';
import { configOption, examples } from '../options.ts';

/** A killed supervisor changes no file, and ages and CPU times move by themselves. */
const REFRESH = 5000;
const CLEAR_SCREEN = '\x1b[H\x1b[2J';

export function configure(command: Command): void {
  examples(command, 'lobbyring status --watch')
    .option('--json', 'print one object; with --watch, one a line')
    .option('-w, --watch', 'go on showing changes')
    .addOption(configOption())
    .addHelpText('after', '\nA * marks the lobby with flag/up, which runs when no other does.')
    .action((options: { config: string; json?: true; watch?: true }) => {
      const config = loadRing(options.config);
      const render = (status: RingStatus): string =>
        options.json ? JSON.stringify(status, null, options.watch ? 0 : 2) : formatStatus(status);
      if (!options.watch) {
        console.log(render(readRingStatus(config)));
        return;
      }
      const redraws = process.stdout.isTTY && !options.json;
      let shown = '';
      const show = (): void => {
        const status = readRingStatus(config);
        const gist = JSON.stringify([status.topology, status.lobbies.map((lobby) => ({ ...lobby, cpu: null }))]);
        if (redraws) console.log(CLEAR_SCREEN + render(status));
        else if (gist !== shown) console.log(render(status) + (options.json ? '' : '\n'));
        shown = gist;
      };
      process.stdout.on('error', () => process.exit());
      show();
      watchRing(config, show);
      setInterval(show, REFRESH);
    });
}
