import { freeSeats, ringIsFull } from '../../../status/seats.ts';
import { STATES } from '../../../status/states.ts';
import type { RingStatus } from '../../../status/types.ts';
import { plural } from '../../../text/terminal.ts';

export interface Advice {
  title: string;
  detail: string;
  /** The lobby to join. */
  lobby?: number;
}

/** Where a player should go: the fullest open lobby with a seat, so that people meet and spare lobbies can stop. */
export function advise(status: RingStatus, locked: readonly number[]): Advice {
  const open = status.lobbies.filter((lobby) => freeSeats(lobby) > 0);
  const [best] = open.sort(
    (a, b) => Number(locked.includes(a.lobby)) - Number(locked.includes(b.lobby)) || b.players - a.players,
  );
  if (best) {
    const facts = [`${plural(freeSeats(best), 'seat')} free`];
    if (best.port !== null) facts.push(`port ${best.port}`);
    if (locked.includes(best.lobby)) facts.push('needs a password');
    return { title: `Join ${best.name}`, detail: facts.join(' · '), lobby: best.lobby };
  }
  if (ringIsFull(status)) return { title: 'Every lobby is full', detail: 'A seat opens when someone leaves' };
  const coming = status.lobbies.find(({ state }) => state === 'starting' || state === 'respawning');
  if (coming) return { title: `${coming.name} is starting`, detail: 'Its seats open when it is ready' };
  if (status.lobbies.every(({ state }) => !STATES[state].active)) {
    return { title: 'No lobby is running', detail: 'There is nothing to join just now' };
  }
  return { title: 'No seat is free', detail: 'Each lobby says what it waits for' };
}
