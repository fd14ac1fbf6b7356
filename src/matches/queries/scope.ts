import { join } from 'node:path';
import { type Parameters, parquet, type Query } from '../database.ts';
import type { Manifest } from '../index/manifest.ts';
import type { Filter } from '../types.ts';

/** The index at one moment, and the matches in it that a filter picks. The tables are SQL to put after FROM. */
export interface Scope {
  query: Query;
  matches: string;
  /** Of every file ever taken in: join them to `matches` on `file`. */
  kills: string;
  tallies: string;
  parameters: Parameters;
}

/** SQL that holds when a column has a parameter's text, whatever its case and whichever kind of space it has. */
export function sameText(column: string, parameter: string): string {
  const fold = (value: string): string => `lower(nfc_normalize(replace(${value}, chr(160), ' ')))`;
  return `${fold(column)} = ${fold(`$${parameter}::VARCHAR`)}`;
}

export function scopeOf(query: Query, index: string, manifest: Manifest, filter: Filter): Scope {
  const segments = (table: 'kills' | 'tallies'): string =>
    parquet(manifest.segments.map((segment) => join(index, segment[table].name)));
  const tests: Record<keyof Filter, string> = {
    since: 'ms >= $since::VARCHAR::DOUBLE',
    until: 'ms < $until::VARCHAR::DOUBLE',
    lobby: sameText('lobby', 'lobby'),
    arena: sameText('arena', 'arena'),
    player: `file IN (SELECT file FROM ${segments('tallies')} WHERE ${sameText('name', 'player')} OR player_id = $player)`,
  };
  const given = (['since', 'until', 'lobby', 'arena', 'player'] as const).filter((key) => filter[key] !== undefined);
  const where = given.map((key) => tests[key]).join(' AND ') || 'true';
  const parameters = Object.fromEntries(given.map((key) => [key, String(filter[key])]));
  return {
    query: (sql, more) => query(sql, { ...parameters, ...more }),
    matches: `(FROM ${parquet([join(index, manifest.matches.name)])} WHERE ${where})`,
    kills: segments('kills'),
    tallies: segments('tallies'),
    parameters,
  };
}

/** A LIMIT clause. No limit, or 0, gives every row. */
export function limitTo(limit: number | undefined, offset = 0): string {
  const count = (value: number): number => Math.min(2 ** 31, Math.max(0, Math.trunc(value) || 0));
  return `${limit ? `LIMIT ${count(limit)}` : ''} OFFSET ${count(offset)}`;
}
