import { setTimeout } from 'node:timers/promises';
import type { Command } from 'commander';
import { loadRing } from '../../config/ring.ts';
import { supervisorPid } from '../../control/lock.ts';
import { describeError, UserError } from '../../errors.ts';
import { isSupervised } from '../../status/read.ts';
import { configOption, examples } from '../options.ts';

const PATIENCE = 10_000;

export function configure(command: Command): void {
  examples(command, 'lobbyring detach && npm install -g ./lobbyring.tgz && lobbyring up')
    .addOption(configOption())
    .addHelpText('after', '\nSIGUSR2 does the same, to "up" or to "lobby".')
    .action(async (options: { config: string }) => {
      const { lobbies, game } = loadRing(options.config);
      if (game.terminal) throw new UserError(`${game.title} runs on a terminal, which closes with its supervisor`);
      const pids = new Set(lobbies.filter(isSupervised).map(({ statdir }) => supervisorPid(statdir)));
      if (pids.size === 0) throw new UserError('no supervisor is running this ring');
      for (const pid of pids) {
        try {
          if (pid !== undefined) process.kill(pid, 'SIGUSR2');
        } catch (error) {
          throw new UserError(`cannot signal the supervisor (pid ${pid}): ${describeError(error)}`);
        }
      }
      for (const deadline = Date.now() + PATIENCE; lobbies.some(isSupervised); await setTimeout(20)) {
        if (Date.now() > deadline) throw new UserError('the supervisor did not detach; its log says why');
      }
      console.log('Detached. The games run on; start the ring again soon, before their output fills the pipe.');
    });
}
