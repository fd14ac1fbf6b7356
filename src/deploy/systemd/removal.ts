import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { MemberConfig } from '../../config/lobby.ts';
import { lobbyDirectories, type RingConfig } from '../../config/ring.ts';
import { clearOrder, readOrders, writeOrder } from '../../control/orders.ts';
import { readJsonFile, replaceJsonFile } from '../../control/small-file.ts';
import { UserError } from '../../errors.ts';

/** In a spec directory: the time in the `down` that `install` wrote, which tells it from an operator's. */
const REMOVED_FILE = '.removed';

/** A lobby with its directories in the state directory, even one that the config no longer has. */
export function memberAt(config: RingConfig, id: number): MemberConfig {
  const like = config.lobbies.find(({ ring }) => ring.id === id) ?? config.lobbies[0];
  if (!like) throw new UserError(`${config.path} has no lobbies`);
  const dir = join(config.dir, String(id));
  return { ...like, ...lobbyDirectories(dir), ring: { ...like.ring, id, dir } };
}

/** Drains a lobby with a control rather than a signal: that has no time limit, and can be taken back. */
export function removeLobby(lobby: MemberConfig, now: number): void {
  if (!existsSync(lobby.specdir)) return;
  clearOrder(lobby.flagdir, 'up');
  if (readOrders(lobby, []).some(({ name, place, at }) => name === 'down' && place === 'spec' && at <= now)) return;
  replaceJsonFile(join(lobby.specdir, REMOVED_FILE), new Date(now));
  writeOrder(lobby.specdir, 'down', now);
}

export function readmitLobby({ specdir }: { specdir: string }): void {
  const written = readJsonFile(join(specdir, REMOVED_FILE));
  if (written !== undefined && written === readJsonFile(join(specdir, 'down'))) clearOrder(specdir, 'down');
  rmSync(join(specdir, REMOVED_FILE), { force: true });
}
