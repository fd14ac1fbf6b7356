import { setTimeout } from 'node:timers/promises';
import type { Command } from 'commander';
import { UserError } from '../../../base/errors.ts';
import { formatDuration } from '../../../base/text/duration.ts';
import { formatSize } from '../../../base/text/size.ts';
import { plural } from '../../../base/text/terminal.ts';
import { called } from '../../../core/ring/explain.ts';
import { isCramped } from '../../../core/world/room.ts';
import type { Host } from '../../../run/host/find.ts';
import { findHost, withOwnState } from '../../../run/host/find.ts';
import { allLobbies, everyRing } from '../../../run/host/lobbies.ts';
import { everyLobby, hasEnded, supervisorsOf, tellProcess } from '../../../run/host/request.ts';
import { askWhereInDoubt } from '../../../run/status/ask.ts';
import { readLobbyStatus } from '../../../run/status/read.ts';
import { warnedOf } from '../host.ts';
import { configOption, examples } from '../options.ts';
import { print } from '../print.ts';

export function configure(command: Command): void {
  examples(command, 'lobbyring quit', 'lobbyring quit --wait && tar czf backup.tgz .')
    .addOption(configOption())
    .option('--wait', 'return only when it has ended, however long the players stay')
    .option('--force', 'stop the games now, with players on')
    .action(async (options: { config: string; wait?: true; force?: true }) => {
      const host = warnedOf(withOwnState(findHost(options.config)));
      await refuseIfNotOurs(host);
      const supervisors = supervisorsOf(host);
      if (supervisors.length === 0) throw new UserError(`lobbyring is not running for ${host.file}`);
      const waits = options.force ? [] : await waitsOf(host);
      for (const each of supervisors) await tellProcess(each, { type: 'quit', force: options.force ?? false });
      for (const line of waits) print(line);
      if (waits.length > 0 && !options.wait) {
        console.log('It ends by itself after that. "lobbyring quit --force" ends it now.');
        return;
      }
      while (!supervisors.every(hasEnded)) await setTimeout(50);
      console.log('lobbyring has ended, and so have its games.');
    });
}

async function refuseIfNotOurs({ runner, lone, file }: Host): Promise<void> {
  if (runner?.kind === 'systemd') {
    const { target } = (await import('../../../tools/deploy/systemd/layout.ts')).layoutOf(runner.manifest.name);
    throw new UserError(`${file} runs under systemd; end it with "sudo systemctl stop ${target}"`);
  }
  if (lone && runner && !runner.note.lone) {
    throw new UserError(
      `this game runs as part of a host; stop it alone with "lobbyring down --all", or end the host with "lobbyring quit --config ${runner.note.path}"`,
    );
  }
}

async function waitsOf(host: Host): Promise<string[]> {
  const told = await askWhereInDoubt(everyLobby(host));
  return allLobbies(host, everyRing(host)).flatMap(({ label, lobby }) => {
    const { occupied, players, state, pid, disk } = readLobbyStatus(lobby, Date.now(), told.get(lobby.statdir));
    const limit = lobby.draintimeout > 0 ? `, for at most ${formatDuration(lobby.draintimeout)}` : '';
    const waits = [
      occupied && `waits for ${players > 0 ? plural(players, 'player') : 'its players'} to leave${limit}`,
      state === 'starting' && pid === null && lobby.prepare.length > 0 && `waits for its prepare to finish${limit}`,
      pid !== null &&
        state !== 'stopping' &&
        disk &&
        isCramped(disk) &&
        `waits for room to save${limit}: ${formatSize(disk.free)} of its disk is free, and it needs ${formatSize(disk.needed)}; stopping it before then may cost its world`,
    ];
    return waits.flatMap((wait) => (wait ? `${called(label)}: ${wait}` : []));
  });
}
