import type { ControlName } from '../lobby/controls.ts';
import { clearOrder, writeOrder } from './orders.ts';
import type { LobbyDirs } from './read.ts';

export type Verb = 'start' | 'auto' | 'stop' | 'restart' | 'down';

const UP: readonly ControlName[] = ['up', 'forceup'];
const AWAY: readonly ControlName[] = ['stop', 'forcestop', 'down', 'forcedown'];

// A forced stop writes the plain control too: that is the one which passes `flag/up` on to another lobby.
const VERBS: Record<Verb, { clears: readonly ControlName[]; writes: ControlName[]; forced: ControlName[] }> = {
  start: { clears: AWAY, writes: ['forceup'], forced: [] },
  auto: { clears: [...UP, ...AWAY], writes: [], forced: [] },
  stop: { clears: UP, writes: ['stop'], forced: ['forcestop'] },
  restart: { clears: [], writes: ['restart'], forced: ['forcerestart'] },
  down: { clears: UP, writes: ['down'], forced: ['forcedown'] },
};

/** Writes an operator's command into a lobby's spec directory. */
export function giveCommand({ specdir, flagdir }: LobbyDirs, verb: Verb, at: number, force: boolean): void {
  const { clears, writes, forced } = VERBS[verb];
  const names = force ? [...writes, ...forced] : writes;
  for (const name of clears) {
    clearOrder(specdir, name);
    // An operator's word overrides a schedule's, until its next window. `flag/up` is the ring's own.
    if (verb !== 'auto' && name !== 'up') clearOrder(flagdir, name);
  }
  for (const name of names) writeOrder(specdir, name, at);
}
