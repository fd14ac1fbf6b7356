import type { HostConfig, NamedRing } from '../config/host.ts';
import type { MemberConfig } from '../config/lobby.ts';
import type { RingConfig } from '../config/ring.ts';
import { UserError } from '../errors.ts';
import { asOwnerOf } from '../process/owner.ts';
import { readLobbyStatus } from '../status/read.ts';
import { gameCommand } from '../supervisor/launch.ts';
import { checkHost } from './check.ts';
import { allLobbies, labelOf } from './lobbies.ts';
import { type Change, describeChange, planRing } from './plan.ts';
import { clash, portsOfLobby } from './ports.ts';
import { gistOf } from './running.ts';

/** What becomes of one ring. A ring that is removed has no lobbies left. */
export interface RingPlan {
  ring: NamedRing;
  before: NamedRing | undefined;
  changes: Change[];
}

export interface HostPlan {
  host: HostConfig;
  rings: RingPlan[];
  /** What will change, a sentence each. Empty if nothing will. */
  lines: string[];
  warnings: string[];
}

/** All that a run of the game depends on. `address` is only ever shown. */
function fingerprint({ game, source }: RingConfig, lobby: MemberConfig): string {
  return gistOf({ ...lobby, address: undefined, game: [game.name, source.profile] });
}

export function isChanged(before: RingConfig | undefined, ring: RingConfig, lobby: MemberConfig): boolean {
  const old = before?.lobbies.find((each) => each.ring.id === lobby.ring.id);
  return !before || !old || fingerprint(before, old) !== fingerprint(ring, lobby);
}

/** A ring is known by its state directory, as its games are. */
export function planRings(old: readonly NamedRing[], next: readonly NamedRing[]): RingPlan[] {
  const gone = old
    .filter(({ dir }) => !next.some((ring) => ring.dir === dir))
    .map((ring) => ({ ...ring, lobbies: [] }));
  return [...next, ...gone].map((ring) => {
    const before = old.find(({ dir }) => dir === ring.dir);
    const ids = before?.lobbies.map((lobby) => lobby.ring.id) ?? [];
    const changes =
      ring.lobbies.length > 0
        ? planRing(ring, ids, (lobby) => isChanged(before, ring, lobby))
        : (before?.lobbies ?? []).map((lobby): Change => ({ kind: 'remove', lobby }));
    return { ring, before, changes };
  });
}

export function describePlan(host: HostConfig, { ring, before, changes }: RingPlan): string[] {
  const label = ({ ring: { id } }: MemberConfig): string => labelOf(host, ring, id);
  const lines = changes.map((change) => describeChange(change, label(change.lobby)));
  if (!before || ring.lobbies.length === 0) return lines;
  const later = ring.lobbies
    .filter((lobby) => isChanged(before, ring, lobby) && !changes.some((change) => change.lobby === lobby))
    .map((lobby) => `give lobby ${label(lobby)} its new settings when it next starts`);
  const tables = host.lone
    ? []
    : changedTables(before.source.data, ring.source.data).map((table) => `${table} of ${ring.name}`);
  return [...lines, ...later, ...tables];
}

function changedTables(before: Record<string, unknown>, after: Record<string, unknown>): string[] {
  const names = { schedule: '[schedule]', web: '[web]', webhook: '[[webhook]]', sync: '[sync]', address: 'address' };
  return Object.entries(names).flatMap(([key, shown]) =>
    gistOf(before[key]) === gistOf(after[key])
      ? []
      : `${after[key] === undefined ? 'drop the' : 'use the new'} ${shown}`,
  );
}

/** From the config that runs to the one in the files. Throws if that is wrong, and changes nothing. */
export async function planReload(running: HostConfig, written: HostConfig): Promise<HostPlan> {
  const { host, warnings } = await checkHost(written);
  // A ring that was broken from the start must not hold up the others.
  const isNew = ({ name }: { name: string }): boolean => !running.broken.some((ring) => ring.name === name);
  const faults = host.broken.filter(isNew).map(({ fault }) => fault);
  if (host.rings.length + faults.length === 0) faults.push(`${host.path}: no ring would be left; use "lobbyring quit"`);
  if (faults.length > 0) throw new UserError(faults.join('\n'));

  const rings = planRings(running.rings, host.rings);
  for (const { ring, before } of rings) {
    const moved = running.rings.find(({ path, dir }) => path === ring.path && dir !== ring.dir);
    if (moved)
      throw new UserError(`${ring.path}: dir: the ring runs in ${moved.dir}; end it before you move its state`);
    for (const lobby of ring.lobbies.filter((each) => isChanged(before, ring, each))) {
      checkProgram(ring, lobby);
      checkPortIsFree(running, ring, lobby);
    }
  }
  const topOf = ({ lone, data, rings: [only] }: HostConfig) => (lone && only ? only.source.data : data);
  const lines = [...rings.flatMap((plan) => describePlan(host, plan)), ...changedTables(topOf(running), topOf(host))];
  const stillBroken = host.broken.map(({ name, fault }) => `${name} stays out: ${fault}`);
  return { host, rings, lines, warnings: [...warnings, ...stillBroken] };
}

/** `prepare` may be what installs it. */
function checkProgram({ path }: RingConfig, lobby: MemberConfig): void {
  try {
    if (lobby.prepare.length === 0) asOwnerOf(lobby.cwd, () => gameCommand(lobby));
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${path}: ${error.message}`) : error;
  }
}

/** A lobby keeps its old port for as long as players stay on it. */
export function checkPortIsFree(running: HostConfig, ring: RingConfig, lobby: MemberConfig): void {
  const wanted = portsOfLobby(ring, lobby);
  for (const other of allLobbies(running, [...running.rings, ...(running.leaving ?? [])])) {
    const shared = portsOfLobby(other.ring, other.lobby).find((use) => wanted.some((each) => clash(each, use)));
    if (!shared || other.lobby.ring.dir === lobby.ring.dir || !readLobbyStatus(other.lobby).occupied) continue;
    throw new UserError(
      `${ring.path}: port ${shared.port} is still used by lobby ${other.label}, which has players; choose another, or reload when they have left`,
    );
  }
}
