import { SECOND } from '../../base/text/duration.ts';
import { readVisits } from '../../io/records/visits.ts';
import type { MemberConfig } from '../../setup/config/lobby.ts';
import type { LobbyStatus } from './types.ts';

/** A player who is only counted has no name. A time that no supervisor saw is null. */
export interface Stay {
  lobby: MemberConfig;
  name: string | null;
  joined: number | null;
  left: number | null;
  on: boolean;
  /** When it was first known of. */
  noted: number;
}

/** Who is on, and with `since` who has been, in the order of joining. */
export function staysIn(
  lobby: MemberConfig,
  { who, players }: LobbyStatus,
  since: number | undefined,
  now: number,
): Stay[] {
  const visits = since === undefined ? [] : readVisits(lobby, since, now);
  // A visit with no end may also be one that the host died under. The status tells which go on.
  const open = new Set(visits.filter(({ left }) => left === null));
  const unkept: Stay[] = [];
  for (const visitor of who) {
    const joined = Date.parse(visitor.joined);
    const near = [...open].filter((visit) => Math.abs(visit.joined - joined) < SECOND);
    const visit = near.find(({ name }) => name === visitor.name) ?? near[0];
    if (visit) open.delete(visit);
    else unkept.push({ lobby, name: visitor.name, joined, left: null, on: true, noted: joined });
  }
  for (let count = who.length; count < players; count++) {
    const visit = [...open].findLast(({ name }) => name === null);
    if (visit) open.delete(visit);
    else unkept.push({ lobby, name: null, joined: null, left: null, on: true, noted: now });
  }
  return visits
    .filter((visit) => !open.has(visit) || visit.joined >= (since ?? 0))
    .map((visit): Stay => {
      const { name, joined, left, unseen } = visit;
      return {
        lobby,
        name,
        joined: unseen?.includes('joined') ? null : joined,
        left: unseen?.includes('left') ? null : left,
        on: left === null && !open.has(visit),
        noted: joined,
      };
    })
    .concat(unkept);
}
