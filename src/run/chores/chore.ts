import { UserError } from '../../base/errors.ts';
import type { MemberConfig } from '../../setup/config/lobby.ts';
import type { LobbyStatus } from '../status/types.ts';

/**
 * What a chore acts on. A chore is a function of this and its own options. It prints nothing: it gives a value, or
 * throws a UserError, and the command or job that called it says what came of it.
 */
export interface Target {
  lobby: MemberConfig;
  /** Every lobby of its host, since others may use its directory. */
  all: readonly MemberConfig[];
  /** Ends any wait. */
  signal: AbortSignal;
  /** What it is waiting for, or doing. It may be told the same again. */
  onProgress(text: string): void;
  /** Its progress goes to the supervisor's log, which says already what a stop waits for. */
  logged?: true;
  /** How far long work has got, in bytes. */
  onMeter?(doing: string, done: number, total: number): void;
}

/** The chore had nothing to act on, or was called off. That is no failure of a job's. */
export class Skipped extends UserError {}

export class NoGame extends Skipped {
  /** Follows the lobby's name. */
  readonly predicate: string;

  constructor({ state }: LobbyStatus) {
    const predicate = state === 'asleep' ? 'is asleep' : 'is not running';
    super(`it ${predicate}`);
    this.predicate = predicate;
  }
}

/** Passes on each text that is not the one before it. */
export function withoutRepeats(tell: (text: string) => void): (text: string) => void {
  let said = '';
  return (text) => {
    if (text !== said) tell(text);
    said = text;
  };
}
