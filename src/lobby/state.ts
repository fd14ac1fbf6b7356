import type { GameEvent } from '../facts/game-events.ts';
import type { Cause } from './causes.ts';
import { type Controls, NO_CONTROLS } from './controls.ts';
import type { Drift } from './report.ts';

/** The settings that policy depends on. Durations are milliseconds, and a timeout of 0 is off. */
export interface Rules {
  capacity: number;
  playsOnEmpty: boolean;
  keepsChanges: boolean;
  maxfails: number;
  minuptime: number;
  admintimeout: number;
  timeout: number;
  readytimeout: number;
  draintimeout: number;
  brake: number;
  /** The empty timeout with `flag/up`. Null outside a ring. */
  holdertimeout: number | null;
  /** The stop ladder's first rung, and the time it gets. */
  firstRung: Rung;
  grace: number;
}

/** One life of the game's process. */
export interface Run {
  since: number;
  readyAt: number | null;
  players: { id: string; bot: boolean }[];
  /** How far the game's own count of humans is from the list above. */
  uncounted: number;
  admin: string | null;
  lastJoin: number;
  arrivals: { id: string | null; until: number }[];
  /** A sign of life came with no human counted. */
  unsureUntil: number;
  /** `left` is `changed` once the last human has gone. */
  settings: 'fresh' | 'changed' | 'left';
  arena: string | null;
  match: { id: string | null; at: number; lastLine: number } | null;
}

export type Rung = 'ask' | 'terminate' | 'kill';

export type Phase =
  | { name: 'launching' }
  | { name: 'cancelling'; cause: Cause }
  | { name: 'running'; run: Run }
  | { name: 'stopping'; run: Run; cause: Cause; rung: Rung; deadline: number }
  | { name: 'resting'; cause: Cause; until: number }
  | { name: 'exited'; cause: Cause; failed: boolean };

/** One activation of a lobby, from its start to its exit, through any respawns. Plain data that JSON can hold. */
export interface LobbyState {
  phase: Phase;
  rules: Rules;
  controls: Controls;
  start: number;
  /** The idle clock. Null while something holds it at zero. */
  idleSince: number | null;
  /** `trial` is a failed lobby's second chance. The others tell how long a game has stayed ready. */
  standing: 'trial' | 'new' | 'ready' | 'steady';
  /** Failures in a row. Steady running forgives crashes, but not empty timeouts. */
  crashes: number;
  timeouts: number;
  /** The supervisor is to exit: when the lobby is empty, or else at the deadline. */
  shutdown: { cause: 'drained' | 'quit'; deadline: number | null } | null;
  drift: Drift[];
}

export type LobbyEvent =
  /** Lines only change what is known. A tick follows each batch of them, so no stop ignores a join already read. */
  | { type: 'line'; text: string; events: readonly GameEvent[] }
  | { type: 'tick' }
  | { type: 'controls'; controls: Controls }
  /** `drain` is a first SIGTERM or Ctrl-C, and a second one does not wait. */
  | { type: 'signal'; signal: 'drain' | 'quit' }
  | { type: 'spawned'; rules: Rules }
  | { type: 'not-spawned' }
  /** The game's first process has ended, and others that it started have not. A null code is unknown. */
  | { type: 'orphaned'; code: number | null }
  /** No process of the game is left. */
  | { type: 'ended'; code: number | null };

export type Effect =
  | { type: 'launch' }
  | { type: 'cancel' }
  | { type: 'climb'; rung: Rung }
  /** Not even SIGKILL ended it: stop waiting. */
  | { type: 'abandon' }
  | { type: 'close-match'; partial: boolean };

export interface Step {
  state: LobbyState;
  effects: readonly Effect[];
}

export function activate(rules: Rules, start: number, trial = false, controls = NO_CONTROLS): LobbyState {
  return {
    phase: { name: 'launching' },
    rules,
    controls,
    start,
    idleSince: start,
    standing: trial ? 'trial' : 'new',
    crashes: 0,
    timeouts: 0,
    shutdown: null,
    drift: [],
  };
}

export function newRun(now: number): Run {
  return {
    since: now,
    readyAt: null,
    players: [],
    uncounted: 0,
    admin: null,
    lastJoin: 0,
    arrivals: [],
    unsureUntil: 0,
    settings: 'fresh',
    arena: null,
    match: null,
  };
}

export function runOf({ phase }: LobbyState): Run | undefined {
  return phase.name === 'running' || phase.name === 'stopping' ? phase.run : undefined;
}
