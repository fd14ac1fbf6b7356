import type { GameEvent } from '../facts/game-events.ts';
import type { Cause } from './causes.ts';
import { type Controls, NO_CONTROLS } from './controls.ts';
import type { Crash, Drift } from './report.ts';

/** The settings that policy depends on. Durations are milliseconds, and a timeout of 0 is off. */
export interface Rules {
  capacity: number;
  locked: boolean;
  playsOnEmpty: boolean;
  keepsChanges: boolean;
  arrival: number;
  /** The protocol by which the game is asked who is on. Null if it is not. */
  query: string | null;
  /** What the log can tell. */
  logsReady: boolean;
  logsPlayers: boolean;
  queryinterval: number;
  hangtimeout: number;
  sleep: number;
  freeze: number;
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
  /** It has a `prepare`. */
  prepares: boolean;
  /** The game can be told to save. */
  saves: boolean;
}

export interface Player {
  id: string;
  bot: boolean;
  name: string | null;
  /** These two name the visit, and so are never changed. */
  joined: number;
  visit: number;
}

/** What asking the game has shown. It is kept apart from what the log says. */
export interface Inquiry {
  /** The question that is out, with the run's `moves` when it was asked. */
  open: { at: number; moves: number } | null;
  askedAt: number | null;
  answered: boolean;
  /** The last count, less those who have left since. Null while none stands. */
  humans: number | null;
  /** That count is only an upper bound. */
  atMost: boolean;
  /** Whether the game's count takes in its bots. Null until a reply has shown which. */
  countsBots: boolean | null;
  /** How many replies in a row have had more humans than the log, or, below zero, fewer. */
  streak: number;
  /** Questions in a row with no answer. */
  misses: number;
  /** Those of them since the game last printed anything. */
  silence: { since: number; questions: number } | null;
}

/** One life of the game's process. */
export interface Run {
  since: number;
  readyAt: number | null;
  players: Player[];
  /** How far the count that the game logs is from the list above. */
  uncounted: number;
  /** Goes up whenever the log shows a human coming or going, which makes a reply that is on its way stale. */
  moves: number;
  admin: string | null;
  lastJoin: number;
  /** A human has been on. */
  played: boolean;
  arrivals: { id: string | null; until: number }[];
  /** A sign of life came with no human counted, or lines were lost. */
  unsureUntil: number;
  /** `left` is `changed` once the last human has gone. */
  settings: 'fresh' | 'changed' | 'left';
  arena: string | null;
  match: { id: string | null; at: number; lastLine: number } | null;
  inquiry: Inquiry;
  /** When the players were last told of a stop with a deadline. */
  warnedAt: number;
  freezer: { name: 'thawed'; until: number } | { name: 'frozen'; since: number } | { name: 'unable' };
  /** When it was last told to save. */
  save: { at: number; over: boolean } | null;
  /** Since when it has been at a save that anyone has asked for, a backup too. */
  savingSince: number | null;
  /** Its disk had no room for a save, when that was last looked at. */
  cramped: boolean;
  /** Since when the host has asked for its memory. */
  evictedAt: number | null;
  /** It has been past this `maxmemory`, and may be restarted from then on. */
  bloated: { limit: number; from: number } | null;
}

export type Rung = 'ask' | 'terminate' | 'kill';

export type Phase =
  | { name: 'launching' }
  /** A `prepare` that has begun may finish, until it is `interrupted`. */
  | { name: 'cancelling'; cause: Cause; interrupted?: true }
  | { name: 'running'; run: Run }
  /** With `writes`, the game has been given more time. */
  | { name: 'stopping'; run: Run; cause: Cause; rung: Rung; since: number; deadline: number; writes?: true }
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
  crash: Crash | null;
  /**
   * A knock started it, and no player has got in since. It waits for one for `patience` once it is ready.
   * With `errand`, it is a command that it waits for.
   */
  woken: { patience: number; until: number | null; errand?: true | undefined } | null;
  /** It is back from a hold, during which the ring made do without it. */
  returning: boolean;
  /** The supervisor is to exit: when the lobby is empty, or else at the deadline. */
  shutdown: { cause: 'drained' | 'quit'; at: number; deadline: number | null } | null;
  drift: Drift[];
}

/** A game's answer. With no count it shows only that the game lives. */
export interface Reply {
  humans: number | null;
  /** The count may take in bots, or connections that are no player's. */
  atMost?: true;
  /** The bots that the game says are on. Some games have them in the count above too, and none says whether. */
  bots?: number;
  connections?: Connections;
}

/** What the kernel shows of a game whose players stay connected by TCP. */
export interface Connections {
  /** Those to the port that players dial. */
  open: number;
  /** It has another socket that a player could be on: one for UDP, or a connection that is not to that port. */
  elsewhere: boolean;
}

/** `drain` is a first SIGTERM or Ctrl-C, and a second one does not wait. `halt` is that the machine is going down. */
export type Signal = 'drain' | 'halt' | 'quit';

export type StepEvent =
  /** Lines only change what is known. `output` follows each batch of them, so no stop ignores a join already read. */
  | { type: 'line'; text: string; events: readonly GameEvent[] }
  | { type: 'output' }
  | { type: 'tick' }
  | { type: 'controls'; controls: Controls }
  | { type: 'signal'; signal: Signal }
  | { type: 'spawned'; rules: Rules }
  | { type: 'not-spawned' }
  /** Settings that the game does not see have changed under it. */
  | { type: 'rules'; rules: Partial<Rules> }
  /** Null is a question that is known to get no answer. */
  | { type: 'reply'; askedAt: number; reply: Reply | null }
  /** A player has dialled a frozen game. One that is `unsure` may be only a ping. */
  | { type: 'knock'; unsure?: boolean }
  /** An operator wants a word with a frozen game. */
  | { type: 'needed' }
  | { type: 'not-frozen' }
  /** The save that was asked for is done, or has failed. */
  | { type: 'saved' }
  /** A game that is being stopped has just been seen to write. */
  | { type: 'writing' }
  /** The game has ended, and its start script has not. */
  | { type: 'outlived' }
  /** Its script has started it again before that could be prevented, and a player may be in. */
  | { type: 'succeeded' }
  /** It was told to stop before it had opened its port, and holds that now. It has not heard, or a loop has started another. */
  | { type: 'came-up' }
  /** The game and its first process have ended, and others that it started have not. A null code is unknown. */
  | { type: 'orphaned'; code: number | null }
  /** No process of the game is left. */
  | { type: 'ended'; code: number | null; how?: string; lines?: string[] };

export type Effect =
  | { type: 'launch' }
  | { type: 'cancel' }
  | { type: 'interrupt' }
  | { type: 'save' }
  | { type: 'climb'; rung: Rung }
  /** The stop that is under way goes no further. */
  | { type: 'call-off' }
  /** Not even SIGKILL ended it: stop waiting. */
  | { type: 'abandon' }
  | { type: 'ask'; at: number }
  | { type: 'freeze' }
  | { type: 'thaw' }
  | { type: 'warn'; text: string }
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
    crash: null,
    woken: null,
    returning: false,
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
    moves: 0,
    admin: null,
    lastJoin: 0,
    played: false,
    arrivals: [],
    unsureUntil: 0,
    settings: 'fresh',
    arena: null,
    match: null,
    inquiry: {
      open: null,
      askedAt: null,
      answered: false,
      humans: null,
      atMost: false,
      countsBots: null,
      streak: 0,
      misses: 0,
      silence: null,
    },
    warnedAt: 0,
    freezer: { name: 'thawed', until: 0 },
    save: null,
    savingSince: null,
    cramped: false,
    evictedAt: null,
    bloated: null,
  };
}

export function runOf({ phase }: LobbyState): Run | undefined {
  return phase.name === 'running' || phase.name === 'stopping' ? phase.run : undefined;
}

/** The state with some of its run changed. */
export function withRun(state: LobbyState, change: Partial<Run>): LobbyState {
  const { phase } = state;
  return 'run' in phase ? { ...state, phase: { ...phase, run: { ...phase.run, ...change } } } : state;
}
