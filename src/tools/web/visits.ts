import { type Stay, staysIn } from '../../run/status/stays.ts';
import type { RingStatus } from '../../run/status/types.ts';
import type { RingConfig } from '../../setup/config/ring.ts';

const MOST_VISITS = 500;

export interface VisitsPage {
  /** Newest first. */
  visits: (Omit<Stay, 'lobby'> & { lobby: number })[];
  total: number;
  /** False if `keepvisits` is 0. */
  kept: boolean;
}

export function visitsPage({ lobbies }: RingConfig, status: RingStatus, since: number, now = Date.now()): VisitsPage {
  const visits = status.lobbies.flatMap((each) => {
    const lobby = lobbies.find(({ ring }) => ring.id === each.lobby);
    // Nobody knows who is on in a game with no supervisor.
    const known = each.supervised ? each : { ...each, who: [], players: 0 };
    return lobby ? staysIn(lobby, known, since, now).map((stay) => ({ ...stay, lobby: each.lobby })) : [];
  });
  return {
    visits: visits.sort((a, b) => b.noted - a.noted).slice(0, MOST_VISITS),
    total: visits.length,
    kept: lobbies.some(({ keepvisits }) => keepvisits > 0),
  };
}
