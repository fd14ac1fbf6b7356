import type { LobbyStateName } from '../../../status/types.ts';

/** Each state's words, and the class that gives its colour. */
export const STATES: Record<LobbyStateName, { label: string; tone: string }> = {
  starting: { label: 'Starting', tone: 'amber' },
  idle: { label: 'Idle', tone: 'green' },
  occupied: { label: 'Occupied', tone: 'blue' },
  match: { label: 'In match', tone: 'violet' },
  stopping: { label: 'Stopping', tone: 'amber' },
  respawning: { label: 'Respawning', tone: 'amber' },
  detached: { label: 'Detached', tone: 'amber' },
  stopped: { label: 'Stopped', tone: 'grey' },
  down: { label: 'Down', tone: 'grey' },
  failed: { label: 'Failed', tone: 'red' },
};

export function isOff(state: LobbyStateName): boolean {
  return state === 'stopped' || state === 'down' || state === 'failed';
}
