import { statfsSync } from 'node:fs';
import { nearest } from '../../base/directories.ts';
import { orNothing } from '../../base/errors.ts';
import { type Disk, diskWith } from '../../core/world/room.ts';
import type { LobbyConfig } from '../../setup/config/lobby.ts';
import { worldOf } from '../../setup/config/world.ts';
import { bundledGames } from '../../setup/games/load.ts';
import { readKnownWorld } from './known.ts';

/** squashfs, ISO 9660 and EROFS always show as full, and nothing is saved to them. */
const IMAGES = [0x73717368, 0x9660, 0xe0f5e1e2];

let bundled: string[] | undefined;

/** With no `world` named, a game may have one all the same, unless it is known to have none. */
function placesOf(lobby: LobbyConfig): string[] {
  if (lobby.world.length > 0) return worldOf(lobby).map(({ path }) => path);
  const { name, save, init } = lobby.game;
  bundled ??= bundledGames();
  if (bundled.includes(name) && !save && init.world.length === 0) return [];
  return [lobby.cwd];
}

/** The fullest disk that a lobby's game saves to. Null if there is none, or none with a size. */
export function diskOf(lobby: LobbyConfig): Disk | null {
  const world = lobby.world.length > 0 ? readKnownWorld(lobby.statdir) : undefined;
  const disks = placesOf(lobby).flatMap((place) => {
    const path = nearest(place);
    const facts = orNothing(() => statfsSync(path));
    if (!facts?.blocks || IMAGES.includes(facts.type)) return [];
    return diskWith(facts.bavail * facts.bsize, facts.blocks * facts.bsize, world);
  });
  return disks.sort((a, b) => a.free - b.free)[0] ?? null;
}
