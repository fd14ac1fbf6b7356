import type { HostConfig, NamedRing } from '../config/host.ts';
import type { MemberConfig } from '../config/lobby.ts';
import { orNothing } from '../errors.ts';
import { readLobbyStatus } from '../status/read.ts';
import { allLobbies, type HostLobby } from './lobbies.ts';
import { isChanged } from './reload.ts';
import { hostInNote, noteBeside, noteInside, readLastNote } from './running.ts';

const isDetached = (lobby: MemberConfig): boolean => orNothing(() => readLobbyStatus(lobby).state) === 'detached';

/**
 * The games that the last `up` left running which do not fit the config any more: `leaving` are not in it, and
 * `outdated` have other settings now.
 */
export function inheritance(host: HostConfig): { leaving: NamedRing[]; outdated: HostLobby[] } {
  const last = [noteBeside(host.path), ...host.rings.map(({ dir }) => noteInside(dir))]
    .map(readLastNote)
    .map((note) => note && orNothing(() => hostInNote(note, host.path)))
    .find(Boolean);
  if (!last) return { leaving: [], outdated: [] };
  const wanted = allLobbies(host);
  const isGone = (lobby: MemberConfig): boolean => !wanted.some((each) => each.lobby.ring.dir === lobby.ring.dir);
  // A ring with a typo has not been removed.
  const leaving = [...last.rings, ...(last.leaving ?? [])]
    .filter(({ name }) => !host.broken.some((ring) => ring.name === name))
    .map((ring) => ({ ...ring, lobbies: ring.lobbies.filter((lobby) => isGone(lobby) && isDetached(lobby)) }))
    .filter(({ lobbies }) => lobbies.length > 0);
  const outdated = wanted.filter(({ ring, lobby }) => {
    const before = last.rings.find(({ dir }) => dir === ring.dir);
    return before && isChanged(before, ring, lobby) && isDetached(lobby);
  });
  return { leaving, outdated };
}
