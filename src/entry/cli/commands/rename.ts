import { constants } from 'node:os';
import type { Command } from 'commander';
import { UserError } from '../../../base/errors.ts';
import { printable } from '../../../base/text/terminal.ts';
import { withLocalTimes } from '../../../base/text/time.ts';
import { withoutRepeats } from '../../../run/chores/chore.ts';
import { hostFile } from '../../../run/host/add.ts';
import { findHost, withOwnState } from '../../../run/host/find.ts';
import { allLobbies, findRing } from '../../../run/host/lobbies.ts';
import { checkRenaming, loadListing, renameRing } from '../../../run/host/relist.ts';
import { everyLobby } from '../../../run/host/request.ts';
import { configOption, examples } from '../options.ts';
import { print } from '../print.ts';
import { reloaderOf } from '../reloading.ts';
import { warnIfSilent, withinOption } from '../within.ts';

export function configure(command: Command): void {
  examples(command, 'lobbyring rename minecraft smp', 'lobbyring rename race finals --within 10m')
    .argument('<game>', 'a game of this host; it stops for a moment, once it is empty')
    .argument('<name>', 'its new name, and that of its directory')
    .addOption(withinOption())
    .addOption(configOption())
    .action(async (old: string, wanted: string, { config, within }: { config: string; within?: number }) => {
      const host = loadListing(hostFile(config));
      const running = withOwnState(findHost(host.path));
      const [ring, to] = [findRing(host, old.replace(/\/$/, '')), wanted.replace(/\/$/, '')];
      const renaming = { host, ring, to, within, reload: reloaderOf(running) };
      checkRenaming(renaming);
      const [lobby] = ring.lobbies;
      // Which lobbies to wait for is known from the files, so those must be what runs.
      if (running.warnings.length > 0 || !lobby)
        throw new UserError([...running.warnings, 'nothing has changed'].join('\n'));
      await renaming.reload(true);
      if (within) warnIfSilent(allLobbies(host, [ring]));

      const waiting = new AbortController();
      // Once the move has begun, it is seen through.
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
        process.on(signal, () => signal === 'SIGHUP' || waiting.abort(signal));
      }
      const onProgress = withoutRepeats((text) =>
        console.error(printable(`${ring.name}: ${withLocalTimes(text, Date.now())}`)),
      );
      try {
        await renameRing({ lobby, all: everyLobby(running), signal: waiting.signal, onProgress }, renaming);
      } catch (error) {
        if (!waiting.signal.aborted || error instanceof UserError) throw error;
        process.exitCode = 128 + constants.signals[waiting.signal.reason === 'SIGINT' ? 'SIGINT' : 'SIGTERM'];
        return onProgress('interrupted; it keeps its name');
      }
      print(`Renamed ${ring.name} to ${to}, with its world, records and backups.`);
      if (lobby.session.includes(ring.name))
        print(`Players still see "${lobby.session}"; that is "name" in its config.`);
    });
}
