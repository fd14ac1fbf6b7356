import type { ControlName, Order } from '../lobby/controls.ts';
import { clearOrder, readOrders, readWrittenOrders, writeOrder } from './orders.ts';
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

/** Writes an operator's command into a lobby's spec directory. One for later changes nothing until then. */
export function giveCommand(dirs: LobbyDirs, verb: Verb, at: number, force: boolean, within?: number): void {
  const { specdir, flagdir } = dirs;
  const { clears, writes, forced } = VERBS[verb];
  const now = Date.now();
  const inForce = readOrders(dirs, [], now);
  const clear = ({ name, place }: Pick<Order, 'name' | 'place'>): void =>
    clearOrder(place === 'spec' ? specdir : flagdir, name);
  // What an earlier order has overridden must not come back when that order goes.
  for (const { order } of readWrittenOrders(dirs, [], now)) {
    if (!inForce.some(({ name, place }) => name === order.name && place === order.place)) clear(order);
  }
  const later = at > now && verb !== 'auto';
  for (const name of later ? [] : clears) {
    clear({ name, place: 'spec' });
    // An operator's word overrides a schedule's, until its next window. `flag/up` is the ring's own.
    if (verb !== 'auto' && name !== 'up') clear({ name, place: 'flag' });
  }
  for (const name of force ? [...writes, ...forced] : writes) {
    const meanwhile = inForce.find(
      (order) => order.name === name && order.place === 'spec' && order.at <= now && !order.transient,
    );
    writeOrder(specdir, name, at, later ? { within, overrides: [...clears], meanwhile } : { within });
  }
}
