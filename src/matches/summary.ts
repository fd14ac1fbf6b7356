import type { Kill, MatchRecord } from '../facts/record.ts';
import { killKind, tally } from './tally.ts';
import type { Round, ScoreboardRow, TimelineKill } from './types.ts';

/** By team, then best first. Empty for a clean record. */
export function scoreboard(record: MatchRecord): ScoreboardRow[] {
  const rows = new Map<string, ScoreboardRow>();
  // A player who reconnects may come back under another id.
  for (const { name, bot, ...player } of tally(record)) {
    const earlier = rows.get(`${bot} ${name}`);
    rows.set(`${bot} ${name}`, {
      name,
      bot,
      team: player.team ?? earlier?.team ?? null,
      score: player.score ?? earlier?.score ?? null,
      kills: (earlier?.kills ?? 0) + player.kills + player.botKills,
      deaths: (earlier?.deaths ?? 0) + player.deaths + player.botDeaths,
      suicides: (earlier?.suicides ?? 0) + player.suicides,
      worldDeaths: (earlier?.worldDeaths ?? 0) + player.worldDeaths,
    });
  }
  const rank = (row: ScoreboardRow): number => row.score ?? Number.MIN_SAFE_INTEGER;
  return [...rows.values()].sort(
    (a, b) => (a.team ?? 0) - (b.team ?? 0) || rank(b) - rank(a) || b.kills - a.kills || a.deaths - b.deaths,
  );
}

export function rounds(record: MatchRecord, named: boolean): Round[] {
  const result: Round[] = [];
  for (const kill of record.killData) {
    const round = kill.roundNumber ?? null;
    if (result.at(-1)?.round !== round) result.push({ round, seconds: tenths(kill.roundStartTime), kills: [] });
    result.at(-1)?.kills.push(timelineKill(kill, named));
  }
  return result;
}

function timelineKill(kill: Kill, named: boolean): TimelineKill {
  const party = (name: string | undefined, team: number | undefined, bot = false) => ({
    name: (named && name) || null,
    team: team ?? null,
    bot,
  });
  return {
    seconds: tenths(kill.killTime),
    kind: killKind(kill),
    shooter: kill.world ? null : party(kill.shooterName || kill.shooterId, kill.shooterTeam, kill.shooterIsBot),
    victim: party(kill.enemyName || kill.enemyId, kill.enemyTeam, kill.enemyIsBot),
    weapon: kill.weapon ?? null,
    hit: kill.impactCollider || null,
  };
}

function tenths(seconds: number | undefined): number | null {
  return seconds === undefined ? null : Math.round(seconds * 10) / 10;
}
