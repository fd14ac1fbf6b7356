import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { readJsonFile, replaceJsonFile } from '../../base/files.ts';
import type { ControlName, Order } from '../../core/lobby/controls.ts';
import { called } from '../../core/ring/explain.ts';
import { readHistory } from '../../io/control/history.ts';
import { lockState } from '../../io/control/lock.ts';
import { clearOrder, readOrders, readWrittenOrders, writeOrder } from '../../io/control/orders.ts';
import { asOwnerOf } from '../../io/process/owner.ts';
import type { MemberConfig } from '../../setup/config/lobby.ts';
import { lobbyDirectories, type RingConfig } from '../../setup/config/ring.ts';
import { isWaiting } from '../chores/orders.ts';
import { readLobbyStatus } from '../status/read.ts';
import { STATES } from '../status/states.ts';
import type { Difference } from './changes.ts';

/** In a spec directory: the time in the `down` that removed the lobby, which tells it from an operator's. */
const REMOVED_FILE = '.removed';

const WORDS = {
  add: (name: string) => `add ${name}`,
  remove: (name: string) => `remove ${name} once it is empty`,
  restart: (name: string) => `restart ${name} once it is empty`,
  retry: (name: string) => `try ${name} again`,
  live: (name: string) => `give ${name} its new settings now, with no restart`,
  later: (name: string) => `give ${name} its new settings when it next starts`,
};

/** What a changed config asks of one lobby. `reload` and a second `install` both come down to these. */
export interface Change {
  kind: keyof typeof WORDS;
  lobby: MemberConfig;
}

/** What comes of differences, by how each lobby stands now. `outdated` must restart whatever their settings say. */
export function planChanges(differences: readonly Difference[], outdated: readonly MemberConfig[] = []): Change[] {
  const has = (lobby: MemberConfig, kind: Difference['kind']): boolean =>
    differences.some((each) => each.lobby === lobby && each.kind === kind);
  return [...new Set([...differences.map(({ lobby }) => lobby), ...outdated])].flatMap((lobby) => {
    const kindsOf = (): Change['kind'][] => {
      if (has(lobby, 'remove')) return ['remove'];
      const added = has(lobby, 'add') ? (['add'] as const) : [];
      const restarts = has(lobby, 'game') || outdated.includes(lobby);
      if (!restarts && !has(lobby, 'live')) return [...added];
      if (readHistory(lobby.statdir).retryAt !== null) return [...added, 'retry'];
      // One that comes back may still be draining.
      const runs = lockState(lobby.statdir) === 'held' && STATES[readLobbyStatus(lobby).state].active;
      if (runs) return [...added, restarts ? 'restart' : 'live'];
      return added.length > 0 ? [...added] : [restarts ? 'later' : 'live'];
    };
    return kindsOf().map((kind) => ({ kind, lobby }));
  });
}

export const describeChange = ({ kind }: Change, label: string): string => WORDS[kind](called(label));

/** Gives the order. Whatever supervises the lobby must have the new config before it hears of a restart. */
export function applyChange({ kind, lobby }: Change, now = Date.now()): void {
  asOwnerOf(lobby.specdir, () => {
    if (kind === 'add') readmitLobby(lobby);
    else if (kind === 'remove') removeLobby(lobby, now);
    else if (kind === 'restart' || kind === 'retry') orderRestart(lobby, now);
  });
}

/** A lobby with its directories in the state directory, even one that the config no longer has. */
export function memberAt(config: RingConfig, id: number): MemberConfig {
  const like = config.lobbies.find(({ ring }) => ring.id === id) ?? config.lobbies[0];
  if (!like) throw new UserError(`${config.path} has no lobbies`);
  const dir = join(config.dir, String(id));
  return { ...like, ...lobbyDirectories(dir), ring: { ...like.ring, id, dir } };
}

const laterOrder = (specdir: string, name: ControlName, now: number) =>
  readWrittenOrders({ specdir, flagdir: '' }, [], now).find(
    ({ order }) => order.name === name && order.place === 'spec' && order.at > now,
  );

/** An order for now. One of that name which the operator has set for later stays. */
function addOrder(specdir: string, name: ControlName, now: number): void {
  const later = laterOrder(specdir, name, now);
  if (later) writeOrder(specdir, name, later.order.at, { ...later, meanwhile: { at: now } });
  else writeOrder(specdir, name, now);
}

/** A restart that waits already will do, and keeps its limit. */
function orderRestart(lobby: MemberConfig, now: number): void {
  const status = readLobbyStatus(lobby);
  const waits = (order: Order): boolean =>
    order.name === 'restart' && order.place === 'spec' && order.at <= now && isWaiting(lobby, status, order);
  if (!readOrders(lobby, [], now).some(waits)) addOrder(lobby.specdir, 'restart', now);
}

/** Drains a lobby with a control rather than a signal: that has no time limit, and can be taken back. */
function removeLobby(lobby: MemberConfig, now: number): void {
  if (!existsSync(lobby.specdir)) return;
  clearOrder(lobby.flagdir, 'up');
  if (readOrders(lobby, []).some(({ name, place, at }) => name === 'down' && place === 'spec' && at <= now)) return;
  // Once the clock has been set back, an earlier removal's order would pass for one that the operator has set for later.
  readmitLobby(lobby);
  replaceJsonFile(join(lobby.specdir, REMOVED_FILE), new Date(now));
  addOrder(lobby.specdir, 'down', now);
}

export function readmitLobby({ specdir }: { specdir: string }): void {
  const written = readJsonFile(join(specdir, REMOVED_FILE));
  const later = laterOrder(specdir, 'down', Date.now());
  if (later && later.meanwhile?.at === Date.parse(String(written))) {
    writeOrder(specdir, 'down', later.order.at, { ...later, meanwhile: undefined });
  } else if (written !== undefined && written === readJsonFile(join(specdir, 'down'))) clearOrder(specdir, 'down');
  rmSync(join(specdir, REMOVED_FILE), { force: true });
}
