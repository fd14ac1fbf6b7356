import type { Command } from 'commander';
import { UserError } from '../../../base/errors.ts';
import { selectLobbies } from '../../../run/host/lobbies.ts';
import { openHost } from '../host.ts';
import { configOption, examples } from '../options.ts';
import { type UpdateOptions, updateGames, withWrittenSources } from '../updating.ts';
import { warnIfSilent, withinOption } from '../within.ts';

export function configure(command: Command): void {
  examples(command, 'lobbyring update smp', 'lobbyring update --all --check', 'lobbyring update smp --rollback')
    .argument('[game...]', 'the games to install or update (default: the only one)')
    .option('--all', 'every game of the host')
    .option('--check', 'only say what there is')
    .option('--rollback', 'go back to the version before, and to its world')
    .option('--accept-eula', "you have read the game's licence, and accept it")
    .addOption(withinOption())
    .option('-y, --yes', 'do not ask before a new release or a rollback; this accepts no licence')
    .addOption(configOption())
    .action(async (names: string[], options: UpdateOptions & { config: string }) => {
      if (options.check && options.rollback) throw new UserError('give --check or --rollback, but not both');
      const host = withWrittenSources(openHost(options.config));
      const isOnly = names.length === 0 && host.rings.length === 1 && host.broken.length === 0;
      const chosen = selectLobbies(host, names, options.all ?? isOnly, 'update');
      if (options.within) warnIfSilent(chosen);
      await updateGames(host, chosen, options);
    });
}
