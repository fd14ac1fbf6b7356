import type { MatchRow } from '../types.ts';
import { limitTo, type Scope } from './scope.ts';

export const MATCH_ROW = `id, strftime(epoch_ms(ms::BIGINT), '%Y-%m-%dT%H:%M:%SZ') AS time, lobby, game, arena,
  team0_score AS team0Score, team1_score AS team1Score, kills, humans, bots, round(seconds, 1) AS seconds, partial`;

export const NEWEST_FIRST = 'ORDER BY ms DESC NULLS LAST, id';

export function listMatches({ query, matches }: Scope, limit?: number, offset?: number): Promise<MatchRow[]> {
  return query(`SELECT ${MATCH_ROW} FROM ${matches} ${NEWEST_FIRST} ${limitTo(limit, offset)}`);
}

export async function countMatches({ query, matches }: Scope): Promise<number> {
  const [row] = await query<{ count: number }>(`SELECT count(*) AS count FROM ${matches}`);
  return row?.count ?? 0;
}

export async function listNames({ query, matches }: Scope, column: 'lobby' | 'arena'): Promise<string[]> {
  const rows = await query<{ name: string }>(
    `SELECT DISTINCT ${column} AS name FROM ${matches} WHERE ${column} IS NOT NULL ORDER BY name`,
  );
  return rows.map(({ name }) => name);
}
