import { UserError } from '../../base/errors.ts';
import { readVisits } from '../../io/records/visits.ts';
import type { Snapshot } from './index/survey.ts';
import type { Location } from './sources.ts';
import type { Skipped } from './types.ts';

/** The rows of the `$visits` parameter, as SQL to put after FROM. Times are in milliseconds. */
export const VISITS = `(SELECT unnest(from_json($visits::VARCHAR, '[{"ring": "VARCHAR", "lobby": "VARCHAR", "name": "VARCHAR",
  "joined": "DOUBLE", "left": "DOUBLE"}]'), recursive := true))`;

export interface VisitRow {
  ring: string | undefined;
  lobby: string | undefined;
  name: string | null;
  joined: number;
  left: number | null;
}

/** Read afresh for each query and never indexed, so that none outlasts its expiry. */
export function visitsAt(
  { sources, manifest }: Location & Snapshot,
  onSkipped: (skipped: Skipped) => void,
): VisitRow[] {
  const directories = Object.keys(manifest.folders).filter((folder) => !folder.includes('//'));
  return sources.flatMap(({ dir, ring, lobby, firstLobby, keepvisits }) => {
    // A directory that is no lobby's may have lobbies' below it.
    const places = keepvisits === undefined ? directories.filter((each) => `${each}/`.startsWith(`${dir}/`)) : [dir];
    return places.flatMap((logdir) => {
      try {
        const visits = readVisits({ logdir, keepvisits: keepvisits ?? Number.POSITIVE_INFINITY });
        return visits.map(({ name, joined, left }) => ({ ring, lobby: lobby ?? firstLobby, name, joined, left }));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        onSkipped({ path: logdir, reason: error.message });
        return [];
      }
    });
  });
}
