import { basename } from 'node:path';
import { readRecord } from '../../matches/read.ts';
import { scoreboard } from '../../matches/summary.ts';
import { tally } from '../../matches/tally.ts';
import { teamNames } from '../../matches/teams.ts';
import type { MatchResult } from './notice.ts';

/** Keeps a notice, and the queue of them on disk, small whatever a record holds. */
const MOST_PLAYERS = 100;
const LONGEST_TEXT = 100;

/** Undefined for a match that `replay` brought in, which is no news however new its file. */
export function readResult(path: string): MatchResult | undefined {
  const record = readRecord(path);
  if (record.imported) return undefined;
  const { team0Score, team1Score, arenaName } = record;
  const { team0Name, team1Name } = teamNames(record);
  const short = (text: string): string => [...text].slice(0, LONGEST_TEXT).join('');
  // A scoreboard calls a player with no name by their id, which is not for a chat channel.
  const nameless = new Set(tally(record).flatMap(({ name, id }) => (name === id ? [name] : [])));
  const players = scoreboard(record).map(({ name, team, bot, kills, deaths, score }) => ({
    name: nameless.has(name) ? null : short(name),
    team,
    bot,
    kills,
    deaths,
    score,
  }));
  players.sort((a, b) => (b.score ?? 0) - (a.score ?? 0) || b.kills - a.kills || a.deaths - b.deaths);
  return {
    record: basename(path),
    time: record['@timestamp'] ?? null,
    arena: arenaName ? short(arenaName) : null,
    score: team0Score === undefined || team1Score === undefined ? null : [team0Score, team1Score],
    ...(team0Name && team1Name && { teams: [short(team0Name), short(team1Name)] }),
    kills: record.killData.length,
    partial: record.partial ?? false,
    players: players.slice(0, MOST_PLAYERS),
  };
}
