import { SECOND } from '../../base/text/duration.ts';
import type { Cause } from './causes.ts';
import { thaw } from './freezer.ts';
import { LONGEST_SAVE } from './saving.ts';
import { type Effect, type LobbyState, newRun, type Phase, runOf } from './state.ts';

// A stop asks the game, then sends SIGTERM, and then SIGKILL.

export const RUNG_LASTS = 10 * SECOND;

export type Stopping = Extract<Phase, { name: 'stopping' }>;

/** From a stop's beginning to its end, at worst. Whoever may kill the supervisor must wait this long. */
export const longestStop = (grace: number): number => grace + LONGEST_SAVE + 2 * RUNG_LASTS;

export function beginStop(
  before: LobbyState,
  cause: Cause,
  now: number,
  effects: Effect[],
  rung = before.rules.firstRung,
): LobbyState {
  const state = thaw(before, 0, effects);
  const run = runOf(state);
  effects.push({ type: 'climb', rung });
  const deadline = now + state.rules.grace;
  return run ? { ...state, phase: { name: 'stopping', run, cause, rung, since: now, deadline } } : state;
}

export function climbIfDue(state: LobbyState, phase: Stopping, now: number, effects: Effect[]): LobbyState {
  if (now < phase.deadline) return state;
  if (phase.rung === 'kill') effects.push({ type: 'abandon' });
  const rung = phase.rung === 'ask' ? 'terminate' : 'kill';
  effects.push({ type: 'climb', rung });
  return { ...state, phase: { ...phase, rung, deadline: now + RUNG_LASTS } };
}

/** The game runs on. Whatever stop is still wanted goes through the table again. */
export function callOff(state: LobbyState, now: number, effects: Effect[]): LobbyState {
  const run = runOf(state);
  effects.push({ type: 'call-off' });
  return run ? { ...state, phase: { name: 'running', run: { ...run, inquiry: newRun(now).inquiry } } } : state;
}

/** No signal reaches a game that has just written, up to a bound. */
export function withMoreTime(state: LobbyState, now: number): LobbyState {
  const { phase, rules } = state;
  if (phase.name !== 'stopping' || phase.rung === 'kill') return state;
  const deadline = Math.min(now + RUNG_LASTS, lastChance(phase, rules.grace));
  return deadline > phase.deadline ? { ...state, phase: { ...phase, deadline, writes: true } } : state;
}

export const lastChance = ({ since }: Stopping, grace: number): number => since + grace + LONGEST_SAVE;

/** A game that has ended by itself was not saving, nor was one with no world, though the same ladder stops what is left. */
export const stopsLeftovers = ({ cause }: Stopping): boolean =>
  ['crash', 'clean', 'outlived', 'unloaded'].includes(cause);

/** Whether the game could run on, should it turn out not to have heeded this stop. */
export const mayCallOff = (phase: Stopping): boolean =>
  phase.rung !== 'kill' && phase.cause !== 'disconnected' && phase.cause !== 'hung' && !stopsLeftovers(phase);

/** Signals that end a process on the spot. A shell reports one as 128 and its number. */
const FATAL: Record<number, string> = {
  132: 'SIGILL',
  134: 'SIGABRT',
  135: 'SIGBUS',
  137: 'SIGKILL',
  139: 'SIGSEGV',
  153: 'SIGXFSZ',
};

/** How a stop ended, as far as that has been seen. */
export interface Ending {
  code: number | null;
  /** The signal that ended it, unless that is how it was asked to stop. */
  signal: string | null;
  /** Our SIGKILL found the game itself, and not only what it left behind. */
  killed: boolean;
  diskFull: boolean;
}

/** Why a stop may have left its save unfinished. It follows "the game". */
export function stopFault({ code, signal, killed, diskFull }: Ending): string | undefined {
  if (killed) return 'was killed, as it did not stop in time';
  const fatal = signal ?? FATAL[code ?? 0];
  if (fatal) return `was ended by ${fatal} while it was stopping`;
  return diskFull ? 'stopped on a full disk' : undefined;
}
