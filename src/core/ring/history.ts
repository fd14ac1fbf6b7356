import { HOUR, MINUTE, SECOND } from '../../base/text/duration.ts';
import type { Cause } from '../lobby/causes.ts';
import { type HoldReason, isSetSince } from '../lobby/controls.ts';
import type { Crash, Drift } from '../lobby/report.ts';
import { type LobbyState, runOf } from '../lobby/state.ts';

const FIRST_DELAY = 30 * SECOND;
const LONGEST_DELAY = 15 * MINUTE;
/** Over TCP a knock may be turned away, and the player then has to dial again. */
const TIME_TO_REDIAL = 2 * MINUTE;
const LONGEST_PATIENCE = HOUR;

/** What a lobby remembers from one activation to the next. */
export interface History {
  stoppedAt: number;
  /** `supervisor` is for one that died too soon to record a cause. */
  cause: Cause | 'supervisor' | null;
  heldFor?: HoldReason | undefined;
  /** It left by exit 6, and returns past the brake. */
  comeback: boolean;
  /** Times that it has given up since it last ran steadily. */
  strikes: number;
  /** It gave up, and is out of service until a trial at or after this time succeeds. */
  retryAt: number | null;
  /** What it had seen go wrong with the log, which may be why it stopped. */
  drift?: Drift[];
  crash?: Crash | null;
  /** How long its game last took to become ready. */
  boot?: number;
  /** Times in a row that a knock has started it, and nobody has come. */
  falseWakes?: number;
  /** A player dialled it then, and there was no room for it to start. */
  dialledAt?: number | undefined;
}

export const NO_HISTORY: History = { stoppedAt: 0, cause: null, comeback: false, strikes: 0, retryAt: null };

/** The history of a lobby that has just given up. */
export function afterFailure({ strikes, boot }: History, cause: Cause | 'supervisor', now: number): History {
  const delay = Math.min(FIRST_DELAY * 2 ** strikes, LONGEST_DELAY);
  return { stoppedAt: now, cause, comeback: false, strikes: strikes + 1, retryAt: now + delay, boot };
}

/** The history that goes with a state. The same object if nothing in it changes. */
export function historyAfter(history: History, state: LobbyState, now: number): History {
  const { phase, standing, controls, start } = state;
  const strikes = standing === 'steady' ? 0 : history.strikes;
  const retryAt = standing === 'trial' ? history.retryAt : null;
  if (phase.name !== 'exited') {
    const run = runOf(state);
    const took = run?.readyAt == null ? Infinity : run.readyAt - run.since;
    // Past the ready timeout, the ready line was missed, and the boot was over long before.
    const boot = took < (state.rules.readytimeout || Infinity) ? took : history.boot;
    const same =
      history.dialledAt === undefined &&
      !history.comeback &&
      strikes === history.strikes &&
      retryAt === history.retryAt &&
      boot === history.boot;
    return same ? history : { ...history, comeback: false, dialledAt: undefined, strikes, retryAt, boot };
  }
  const { drift, crash } = state;
  if (phase.failed) return { ...afterFailure({ ...history, strikes }, phase.cause, now), drift, crash };
  // A new start would make a waiting stop too old to count, so a restart that overtook one does not come back.
  const overtook = isSetSince(controls, 'stop', start, now) || isSetSince(controls, 'forcestop', start, now);
  const comeback = (phase.cause === 'restart' || phase.cause === 'held' || phase.cause === 'crowded') && !overtook;
  const dialled = state.woken && !state.woken.errand;
  const falseWakes = state.woken ? recentFalseWakes(history, start) + (dialled ? 1 : 0) : 0;
  return {
    stoppedAt: now,
    cause: phase.cause,
    heldFor: phase.cause === 'held' ? controls.hold?.why : undefined,
    comeback,
    strikes,
    retryAt,
    drift,
    crash,
    boot: history.boot,
    falseWakes,
    dialledAt: phase.cause === 'crowded' && dialled ? start : undefined,
  };
}

export function recentFalseWakes({ falseWakes = 0, stoppedAt }: History, now: number): number {
  return now - stoppedAt < LONGEST_PATIENCE ? falseWakes : 0;
}

export function leastPatience(arrival: number, redials: boolean): number {
  return redials ? Math.max(arrival, TIME_TO_REDIAL) : arrival;
}

/**
 * How long a lobby that a knock has started stays for its player. It is the return to sleep that backs off, not the
 * waking: so forged packets cannot keep a game cycling, and a real player never finds the lobby deaf.
 */
export function wokenAfter(history: History, arrival: number, redials: boolean, now: number): LobbyState['woken'] {
  const least = leastPatience(arrival, redials);
  return {
    patience: Math.max(least, Math.min(least * 2 ** recentFalseWakes(history, now), LONGEST_PATIENCE)),
    until: null,
  };
}

/** A lobby that is started to take a command stays until it has had time to answer. */
export const ON_ERRAND: LobbyState['woken'] = { patience: 10 * SECOND, until: null, errand: true };

/** A stop must not lie in the future, or the orders given since would count as older. */
export function historyAfterClockStep(history: History, step: number, now: number): History {
  const { stoppedAt, retryAt } = history;
  return { ...history, stoppedAt: Math.min(stoppedAt, now - SECOND), retryAt: retryAt && retryAt + step };
}

/** A stop that is still to come is from before the clock was set back. The same object if there is none. */
export function historyAsOf(history: History, now: number): History {
  return history.stoppedAt > now ? historyAfterClockStep(history, now - history.stoppedAt, now) : history;
}
