import type { ControlName } from '../lobby/controls.ts';
import { clearOrder, writeOrder } from './orders.ts';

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

/** Writes an operator's command into a lobby's spec directory, and gives the controls that it wrote. */
export function giveCommand(specdir: string, verb: Verb, at: number, force: boolean): ControlName[] {
  const { clears, writes, forced } = VERBS[verb];
  const names = force ? [...writes, ...forced] : writes;
  for (const name of clears) clearOrder(specdir, name);
  for (const name of names) writeOrder(specdir, name, at);
  return names;
}
