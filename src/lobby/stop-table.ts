import type { Cause } from './causes.ts';
import { type ControlName, isHolder, isSet, isSetSince } from './controls.ts';
import { humans, type Presence, presence } from './presence.ts';
import { type LobbyState, runOf } from './state.ts';

/** When a row acts. Undefined is a blank cell: the row has nothing to say. */
type Cell = (state: LobbyState, now: number) => number | undefined;

export type Reason =
  | Exclude<ControlName, 'up' | 'forceup'>
  | 'shutdown'
  | 'peer/idle'
  | 'peer/up'
  | 'admin timeout'
  | 'ready timeout'
  | 'empty timeout'
  | 'changed settings';

interface Row extends Record<Presence, Cell> {
  reason: Reason;
  applies(state: LobbyState, now: number): boolean;
  cause: Cause | ((state: LobbyState, now: number) => Cause);
}

/** A row that applies, and when it will act if nothing changes. Infinity waits for something other than time. */
export interface Pending {
  reason: Reason;
  cause: Cause;
  due: number;
}

const NEVER = Number.POSITIVE_INFINITY;
const idleSince = (state: LobbyState): number => state.idleSince ?? NEVER;

const now: Cell = () => 0;
const waits: Cell = () => NEVER;
const blank: Cell = () => undefined;
const afterMinuptime: Cell = (state) => (state.rules.minuptime === 0 ? 0 : idleSince(state) + state.rules.minuptime);
const atDeadline: Cell = (state) => state.shutdown?.deadline ?? NEVER;

/** The holder of `flag/up` gives the rest of the ring time to leave first, or one that empties at once would keep none. */
const yieldToIdlePeer: Cell = (state, time) => {
  if (!isHolder(state.controls, time)) return 0;
  const since = Math.max(idleSince(state), runOf(state)?.readyAt ?? NEVER, state.controls.peer.idle ?? NEVER);
  return since + state.rules.brake;
};

const afterAdminTimeout: Cell = (state) =>
  Math.max(idleSince(state), runOf(state)?.lastJoin ?? 0) + state.rules.admintimeout;

const afterReadyTimeout: Cell = (state) => (runOf(state)?.since ?? NEVER) + state.rules.readytimeout;

const afterEmptyTimeout: Cell = (state, time) => {
  const run = runOf(state);
  return run && Math.max(idleSince(state), run.readyAt ?? run.since) + emptyTimeout(state, time);
};

function emptyTimeout({ rules, controls }: LobbyState, time: number): number {
  return rules.holdertimeout !== null && isHolder(controls, time) ? rules.holdertimeout : rules.timeout;
}

function asked(name: ControlName): Row['applies'] {
  return (state, time) => isSetSince(state.controls, name, state.start, time);
}

/** A lobby on trial must stay long enough to prove itself, or it would be tried again and again. */
function isPinned(state: LobbyState, time: number): boolean {
  return state.standing === 'trial' || isSet(state.controls, 'forceup', time);
}

function heedsPeer(state: LobbyState, time: number): boolean {
  return !isPinned(state, time) && !isSet(state.controls, 'up', time, 'spec');
}

const peerIdle: Row['applies'] = (state, time) => state.controls.peer.idle !== null && heedsPeer(state, time);

/** An idle neighbour is the row above's business, and one that is leaving has no seat to offer. */
const peerHasSeats: Row['applies'] = (state, time) => {
  const { up, full, idle, stopping } = state.controls.peer;
  return up && !full && idle === null && !stopping && heedsPeer(state, time);
};

const shuttingDown: Row['applies'] = (state) => state.shutdown !== null;
const hasAdmin: Row['applies'] = (state) => state.rules.admintimeout > 0 && humans(runOf(state)) > 0;
const booting: Row['applies'] = (state) => state.rules.readytimeout > 0 && runOf(state)?.readyAt === null;
const timesOut: Row['applies'] = (state, time) => emptyTimeout(state, time) > 0 && !isPinned(state, time);
const leftChanged: Row['applies'] = (state) =>
  state.rules.keepsChanges && state.rules.maxfails > 0 && runOf(state)?.settings === 'left';

const shutdownCause = (state: LobbyState): Cause => state.shutdown?.cause ?? 'drained';
const emptyCause = ({ rules, controls }: LobbyState, time: number): Cause =>
  rules.holdertimeout === null || isHolder(controls, time) ? 'empty-timeout' : 'spare';

const row = (
  reason: Reason,
  applies: Row['applies'],
  empty: Cell,
  humans: Cell,
  match: Cell,
  cause: Row['cause'],
): Row => ({ reason, applies, empty, humans, match, cause });

// biome-ignore format: it is a table
const TABLE: readonly Row[] = [
  //  reason              applies when           empty              humans, no match   match       cause
  row('shutdown',         shuttingDown,          now,               atDeadline,        atDeadline, shutdownCause),
  row('forcedown',        asked('forcedown'),    now,               now,               now,        'down'),
  row('forcestop',        asked('forcestop'),    now,               now,               waits,      'stop'),
  row('forcerestart',     asked('forcerestart'), now,               now,               waits,      'restart'),
  row('down',             asked('down'),         now,               waits,             waits,      'down'),
  row('peer/idle',        peerIdle,              yieldToIdlePeer,   waits,             waits,      'peer-idle'),
  row('stop',             asked('stop'),         afterMinuptime,    waits,             waits,      'stop'),
  row('peer/up',          peerHasSeats,          afterMinuptime,    waits,             waits,      'peer-up'),
  row('restart',          asked('restart'),      now,               waits,             waits,      'restart'),
  row('admin timeout',    hasAdmin,              blank,             afterAdminTimeout, waits,      'admin-timeout'),
  row('ready timeout',    booting,               afterReadyTimeout, blank,             blank,      'not-ready'),
  row('empty timeout',    timesOut,              afterEmptyTimeout, blank,             waits,      emptyCause),
  row('changed settings', leftChanged,           now,               blank,             blank,      'changed'),
];

/** Every row that applies, in the table's order. The first that is due wins; one that waits hides none below it. */
export function pendingStops(state: LobbyState, time: number): Pending[] {
  const column = presence(state, time);
  const pending: Pending[] = [];
  for (const { reason, applies, cause, [column]: cell } of TABLE) {
    const due = applies(state, time) ? cell(state, time) : undefined;
    if (due !== undefined) pending.push({ reason, due, cause: typeof cause === 'string' ? cause : cause(state, time) });
  }
  return pending;
}

export function dueStop(state: LobbyState, time: number): Cause | undefined {
  return pendingStops(state, time).find(({ due }) => due <= time)?.cause;
}
