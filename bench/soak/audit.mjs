import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

/** A join this close to SIGTERM crossed it on the way: the game had not told anyone when the stop was decided. */
const CROSSING = 250;

export function isAlive(pid) {
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

function isOurs(pid, home) {
  try {
    return isAlive(pid) && readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`SOAK_HOME=${home}\0`);
  } catch {
    return false;
  }
}

/** Holds the games' own ledgers against what the supervisor did and wrote. */
export function audit(homes) {
  const totals = { games: 0, matches: 0, breaches: 0, crossedJoins: 0, lostMatches: 0, leaked: [] };
  for (const home of homes.filter((dir) => existsSync(join(dir, 'ledger')))) {
    const entries = readFileSync(join(home, 'ledger'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const records = readdirSync(join(home, 'log'))
      .filter((name) => name.endsWith('-match.json.gz'))
      .map((name) => JSON.parse(gunzipSync(readFileSync(join(home, 'log', name)))));
    const played = new Map(entries.filter(({ matchId }) => matchId).map(({ matchId, kills }) => [matchId, kills]));
    totals.matches += played.size;
    for (const [id, kills] of played) {
      const copies = records.filter(({ matchId }) => matchId === id);
      if (copies.length !== 1 || copies[0].killData.length < kills) totals.lostMatches++;
    }
    for (const { pids, stoppedWith = [] } of entries) {
      if (pids) totals.games++;
      totals.leaked.push(...(pids ?? []).filter((pid) => isOurs(pid, home)));
      if (stoppedWith.some((age) => age >= CROSSING)) totals.breaches++;
      else totals.crossedJoins += stoppedWith.length;
    }
  }
  return totals;
}
