import { constants } from 'node:os';
import type { Command } from 'commander';
import { UserError } from '../../../base/errors.ts';
import { endCutShort } from '../../../core/ring/explain.ts';
import { wasCutShort } from '../../../io/control/hold.ts';
import { signalProcess } from '../../../io/process/family.ts';
import { processTree } from '../../../io/process/proc.ts';
import type { Target } from '../../../run/chores/chore.ts';
import { maintain } from '../../../run/chores/maintain.ts';
import { oneLobby } from '../../../run/host/lobbies.ts';
import { openHost } from '../host.ts';
import { inEach, LOBBY_HELP } from '../lobbies.ts';
import { configOption, examples } from '../options.ts';
import { warnIfSilent, withinOption } from '../within.ts';

const SIGNALS = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGWINCH', 'SIGHUP'] as const;

export function configure(command: Command): void {
  examples(
    command,
    'lobbyring maintain smp -- tar -czf world.tar.gz -C {dir} world',
    'lobbyring maintain arena/2 --within 10m -- ./update.sh',
  )
    .usage('[options] [game] -- <command...>')
    .argument('[game]', LOBBY_HELP)
    .argument('[command...]', 'a program and its arguments, which may hold placeholders such as {dir}')
    .addOption(withinOption())
    .option('--no-backup', 'do not back its world up first')
    .addOption(configOption())
    .action(async () => {
      const { config, within, backup } = command.opts<{ config: string; within?: number; backup: boolean }>();
      // Commander does not say where "--" stood.
      const isUnnamed = process.argv.indexOf('--') === process.argv.length - command.args.length - 1;
      const [name, words] = isUnnamed ? [undefined, command.args] : [command.args[0], command.args.slice(1)];
      if (words.length === 0) throw new UserError('give the command to run: lobbyring maintain GAME -- COMMAND');
      const host = openHost(config);
      const chosen = oneLobby(host, name);
      if (within) warnIfSilent([chosen]);

      const waiting = new AbortController();
      let pid: number | undefined;
      for (const signal of SIGNALS) {
        process.on(signal, () => {
          // The command has a session of its own, so that it runs on when the terminal closes. So does the wait.
          if (signal === 'SIGHUP') return;
          if (pid !== undefined) for (const each of processTree(pid)) signalProcess(each, signal);
          else if (signal !== 'SIGWINCH') {
            process.exitCode = 128 + constants.signals[signal];
            waiting.abort();
          }
        });
      }

      // Standard output is the command's, and may be the backup itself.
      const chore = async (target: Target): Promise<[]> => {
        try {
          process.exitCode = await maintain(target, {
            command: words,
            cwd: process.cwd(),
            env: process.env,
            within,
            skipBackup: !backup,
            onHeld: () => target.onProgress('stopped; running the command'),
            onSpawn: (child) => {
              pid = child.pid;
            },
          });
          target.onProgress(describe(process.exitCode, chosen.label));
        } catch (error) {
          if (!waiting.signal.aborted) throw error;
          target.onProgress('interrupted; the command was not run, and the game may run again');
        }
        return [];
      };
      await inEach(host, [chosen], chore, waiting.signal);
    });
}

function describe(status: number, label: string): string {
  if (wasCutShort(status)) {
    return `the command was cut short with status ${status}, so the game stays stopped; ${endCutShort(label)}`;
  }
  return `the command ${status === 0 ? 'is done' : `failed with status ${status}`}; the game may run again`;
}
