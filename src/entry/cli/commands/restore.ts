import type { Command } from 'commander';
import { UserError } from '../../../base/errors.ts';
import { withLocalTimes } from '../../../base/text/time.ts';
import type { Target } from '../../../run/chores/chore.ts';
import { chooseBackup, restore } from '../../../run/chores/restore.ts';
import { describeRestored, nameOfBackup } from '../../../run/chores/sentences.ts';
import { oneLobby } from '../../../run/host/lobbies.ts';
import { confirm } from '../confirm.ts';
import { openHost } from '../host.ts';
import { gameAndWords, inEach, interruption, LOBBY_HELP } from '../lobbies.ts';
import { argument, configOption, examples } from '../options.ts';
import { parsePastTime } from '../when.ts';
import { warnIfSilent, withinOption } from '../within.ts';

interface Options {
  config: string;
  at?: number;
  within?: number;
  yes?: true;
}

export function configure(command: Command): void {
  examples(command, 'lobbyring restore smp', 'lobbyring restore smp --at 18:00 --within 5m --yes')
    .argument('[game]', LOBBY_HELP)
    .argument('[id]', 'as "lobbyring backups" lists it, or the path of an archive (default: the newest good one)')
    .option('--at <time>', 'the newest good one from before then: 2h, 7d, 19:00 or a date', argument(parsePastTime))
    .addOption(withinOption())
    .option('-y, --yes', 'do not ask first')
    .addOption(configOption())
    .action(async () => {
      const { config, at, within, yes } = command.opts<Options>();
      const host = openHost(config);
      const [name, [id]] = gameAndWords(host, command.args);
      if (id !== undefined && at !== undefined) throw new UserError('give a backup or --at, but not both');
      const chosen = oneLobby(host, name);
      if (within) warnIfSilent([chosen]);
      const chore = async (target: Target): Promise<string[]> => {
        const backup = await chooseBackup(target, id, at);
        if (!yes)
          await confirm(
            withLocalTimes(`Put ${nameOfBackup(backup)} in its world's place? The present world is kept.`, Date.now()),
          );
        return describeRestored(backup, await restore(target, backup, within));
      };
      await inEach(host, [chosen], chore, interruption());
    });
}
