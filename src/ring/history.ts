import type { Cause } from '../lobby/causes.ts';
import { isSetSince } from '../lobby/controls.ts';
import type { Drift } from '../lobby/report.ts';
import type { LobbyState } from '../lobby/state.ts';
import { MINUTE, SECOND } from '../text/duration.ts';

const FIRST_DELAY = 30 * SECOND;
const LONGEST_DELAY = 15 * MINUTE;

/** What a lobby remembers from one activation to the next. */
export interface History {
  stoppedAt: number;
  /** `supervisor` is for one that died too soon to record a cause. */
  cause: Cause | 'supervisor' | null;
  /** It left by exit 6, and returns past the brake. */
  comeback: boolean;
  /** Times that it has given up since it last ran steadily. */
  strikes: number;
  /** It gave up, and is out of service until a trial at or after this time succeeds. */
  retryAt: number | null;
  /** What it had seen go wrong with the log, which may be why it stopped. */
  drift?: Drift[];
}

export const NO_HISTORY: History = { stoppedAt: 0, cause: null, comeback: false, strikes: 0, retryAt: null };

/** The history of a lobby that has just given up. */
export function afterFailure({ strikes }: History, cause: Cause | 'supervisor', now: number): History {
  const delay = Math.min(FIRST_DELAY * 2 ** strikes, LONGEST_DELAY);
  return { stoppedAt: now, cause, comeback: false, strikes: strikes + 1, retryAt: now + delay };
}

/** The history that goes with a state. The same object if nothing in it changes. */
export function historyAfter(history: History, state: LobbyState, now: number): History {
  const { phase, standing, controls, start } = state;
  const strikes = standing === 'steady' ? 0 : history.strikes;
  const retryAt = standing === 'trial' ? history.retryAt : null;
  if (phase.name !== 'exited') {
    const same = !history.comeback && strikes === history.strikes && retryAt === history.retryAt;
    return same ? history : { ...history, comeback: false, strikes, retryAt };
  }
  if (phase.failed) return { ...afterFailure({ ...history, strikes }, phase.cause, now), drift: state.drift };
  // A new start would make a waiting stop too old to count, so a restart that overtook one does not come back.
  const overtook = isSetSince(controls, 'stop', start, now) || isSetSince(controls, 'forcestop', start, now);
  const comeback = phase.cause === 'restart' && !overtook;
  return { stoppedAt: now, cause: phase.cause, comeback, strikes, retryAt, drift: state.drift };
}
