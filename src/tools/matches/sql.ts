import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { DuckDBConnection, DuckDBValueConverter, Json } from '@duckdb/node-api';
import { UserError } from '../../base/errors.ts';
import type { Archive } from './archive.ts';
import { duckdb, json, literal, openDatabase, pattern, queryOn } from './database.ts';
import { OLDEST_FIRST } from './queries/list.ts';
import { scopeOf } from './queries/scope.ts';
import type { Filter } from './types.ts';
import { VISITS } from './visits.ts';

export const FORMATS = ['parquet', 'csv', 'jsonl'] as const;
export type Format = (typeof FORMATS)[number];

export interface SqlResult {
  columns: string[];
  rows: Json[][];
}

const moment = (ms: string): string => `make_timestamptz(${ms}::BIGINT * 1000)`;
const STARTED_AT = `${moment('ms')} AS started_at`;
const LARGEST_RESULT = 1_000_000;

/** Runs `work` in a database of its own that has the documented tables, and can reach no file but the index's. */
function withTables<T>(
  archive: Archive,
  filter: Filter,
  work: (connection: DuckDBConnection, index: string) => Promise<T>,
): Promise<T> {
  return archive.withIndex(async (snapshot) => {
    const { index } = snapshot;
    const database = await openDatabase(index);
    const connection = await database.connect();
    try {
      const scope = await scopeOf(queryOn(connection), snapshot, filter);
      await connection.run(`SET TimeZone = 'UTC'; CREATE SCHEMA internal`);
      await scope.query(`CREATE TABLE internal.matches AS FROM ${scope.matches} ${OLDEST_FIRST}`);
      await queryOn(connection)(
        `CREATE TABLE visits AS
           SELECT lobby, name, ${moment('joined')} AS joined_at, ${moment('"left"')} AS left_at,
             ("left" - joined) / 1000 AS seconds, ring
           FROM ${VISITS} ORDER BY joined`,
        { visits: json(archive.visits(snapshot, filter)) },
      );
      await queryOn(connection)(
        `CREATE TABLE skipped AS SELECT unnest(from_json($all, '[{"path": "VARCHAR", "reason": "VARCHAR"}]'), recursive := true)`,
        { all: json(archive.skipped) },
      );
      await connection.run(`
        CREATE VIEW main.matches AS
          SELECT id, ${STARTED_AT}, lobby, game, arena, game_mode, team0_score, team1_score, kills, humans, bots,
            seconds, partial, clean, game_match_id, version, path, ring
          FROM internal.matches;
        CREATE VIEW main.kills AS
          SELECT m.id AS match_id, ${STARTED_AT}, lobby, arena, k.* EXCLUDE (file)
          FROM ${scope.kills} k JOIN internal.matches m USING (file);
        SET allowed_directories = [${literal(index)}, ${pattern(index)}];
        SET enable_external_access = false;
        SET lock_configuration = true`);
      return await work(connection, index).catch((error: unknown) => {
        throw explain(error);
      });
    } finally {
      connection.closeSync();
      database.closeSync();
    }
  });
}

function explain(error: unknown): unknown {
  // A fault in reading the index is not the query's.
  if (!(error instanceof Error) || /[0-9a-f]{12}\.parquet|TProtocol/.test(error.message)) return error;
  const message = error.message.replace(/^Failed to \w+ statements?: /, '').replace(/\n+/g, '\n');
  if (message.startsWith('Permission Error')) {
    return new UserError('a query cannot reach files or load extensions; "matches export" writes results to a file');
  }
  return new UserError(
    /^(Catalog|Binder)/.test(message)
      ? `${message}\nThe tables are matches, kills and visits; DESCRIBE kills lists that one's columns`
      : message,
  );
}

export function runSql(archive: Archive, filter: Filter, sql: string): Promise<SqlResult> {
  return withTables(archive, filter, async (connection) => {
    if (!/[^\s;]/.test(sql)) throw new UserError('the query is empty; try "FROM matches LIMIT 5"');
    const result = await connection.streamAndReadUntil(sql, LARGEST_RESULT + 1);
    if (result.currentRowCount > LARGEST_RESULT) {
      throw new UserError('the result has over a million rows; add a LIMIT, or use "matches export --query"');
    }
    return { columns: result.deduplicatedColumnNames(), rows: result.convertRows(plainValues()) };
  });
}

/** The library writes big and decimal numbers as text, and times in the host's zone. */
function plainValues(): DuckDBValueConverter<Json> {
  const duck = duckdb();
  return (value, type, converter) => {
    if (typeof value === 'bigint' && Number.isSafeInteger(Number(value))) return Number(value);
    if (value instanceof duck.DuckDBDecimalValue) return value.toDouble();
    if (value instanceof duck.DuckDBIntervalValue) return value.toString();
    if (value instanceof duck.DuckDBTimestampTZValue) {
      return new Date(Number(value.micros / 1000n)).toJSON()?.replace('.000Z', 'Z') ?? value.toString();
    }
    return duck.JsonDuckDBValueConverter(value, type, converter);
  };
}

/** Writes a query's rows to a new file in the index's directory, which the caller must remove. */
export function exportRows(
  archive: Archive,
  filter: Filter,
  sql: string,
  format: Format,
): Promise<{ path: string; rows: number }> {
  return withTables(archive, filter, async (connection, index) => {
    await connection.run(`CREATE TEMP VIEW exported AS ${sql}`);
    const described = await queryOn(connection)<{ column_name: string; column_type: string }>('DESCRIBE exported');
    const columns = described.map(({ column_name, column_type }) => {
      const name = `"${column_name.replaceAll('"', '""')}"`;
      if (format !== 'parquet' && column_type === 'TIMESTAMP WITH TIME ZONE') {
        return `strftime(${name}, '%Y-%m-%dT%H:%M:%SZ') AS ${name}`;
      }
      if (format !== 'csv' || column_type !== 'VARCHAR') return name;
      // A spreadsheet runs a cell that starts like a formula, also after a semicolon where that is its separator.
      return `regexp_replace(${name}, '(^|[;\\t\\r\\n])([\\s"]*[-=+@])', '\\1''\\2', 'g') AS ${name}`;
    });
    const path = join(index, `export-${randomUUID()}`);
    const options = { parquet: 'FORMAT parquet, COMPRESSION zstd', csv: 'FORMAT csv, HEADER', jsonl: 'FORMAT json' };
    const result = await connection.run(
      `COPY (SELECT ${columns.join(', ')} FROM exported) TO ${literal(path)} (${options[format]})`,
    );
    return { path, rows: result.rowsChanged };
  });
}
