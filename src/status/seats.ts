import { STATES } from './states.ts';
import type { LobbyStatus, RingStatus } from './types.ts';

/** Seats that a player could take now. A sleeping lobby starts for them. */
export function freeSeats(lobby: LobbyStatus): number {
  return lobby.supervised && (lobby.ready || lobby.state === 'asleep')
    ? Math.max(0, lobby.capacity - lobby.players)
    : 0;
}

/** Every lobby in service is full, so that no other can start. */
export function ringIsFull({ lobbies }: RingStatus): boolean {
  const inService = lobbies.filter(({ state }) => STATES[state].inService);
  return inService.length > 0 && inService.every(({ players, capacity }) => players >= capacity);
}
