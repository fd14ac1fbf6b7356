import { CAUSES } from '../lobby/causes.ts';
import { when } from '../lobby/explain.ts';
import type { History } from './history.ts';
import type { StartReason, StartVerdict } from './start.ts';

const REASONS: Record<StartReason, string> = {
  comeback: 'it is coming back from a restart',
  forceup: 'forceup is set',
  retry: 'it is time to try again',
  restart: 'restart was asked for',
  'spec/up': 'spec/up asks for it',
  'peer/full': 'its neighbour is full',
  'flag/up': 'it has flag/up',
};

export function explainStart(reason: StartReason): string {
  return `starting: ${REASONS[reason]}`;
}

/** Why a stopped lobby stays stopped. */
export function explainStopped(verdict: StartVerdict & { start: false }, history: History, now: number): string {
  switch (verdict.refusal) {
    case 'down':
      return 'held down';
    case 'failed': {
      const retry =
        history.retryAt !== null && history.retryAt > now ? `; next try at ${when(history.retryAt, now)}` : '';
      const cause = history.cause === 'supervisor' ? 'its supervisor failed' : CAUSES[history.cause ?? 'crash'].words;
      return `out of service: ${cause}${retry}`;
    }
    case 'braked':
      return 'start waits: its neighbour has free seats';
    case 'unneeded':
      return 'not needed until its neighbour is full';
  }
}
