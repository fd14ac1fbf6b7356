import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { DuckDBAppender, DuckDBConnection } from '@duckdb/node-api';
import { literal, parquet, queryOn } from '../database.ts';
import type { Manifest, Part, Segment } from './manifest.ts';
import { appendRow, definition, FILES, type FileRow, KILLS, TALLIES } from './tables.ts';

/** Kills held in memory before they go to a file. */
const SEGMENT_ROWS = 100_000;
/** A running ring adds a segment for each match. This many small ones are merged. */
const MOST_SMALL_SEGMENTS = 8;

/**
 * One row a match. A copy that has lost its lobby's name takes it from another copy, and the copy with the most
 * kills stands for them all, a full one before a clean one.
 */
const CHOOSE_MATCHES = `
  WITH named AS (
    SELECT file, identity, kills, clean, partial, path,
      coalesce(lobby, min(lobby) OVER (PARTITION BY identity, folder), assumed_lobby,
        min(coalesce(lobby, assumed_lobby)) OVER (PARTITION BY identity)) AS lobby
    FROM files WHERE NOT spare
  ), chosen AS (
    SELECT file, lobby FROM named
    QUALIFY row_number() OVER (PARTITION BY identity, lobby ORDER BY kills DESC, clean, partial, path) = 1
  )
  SELECT left(sha256(identity || coalesce(chosen.lobby, '')), 12) AS id, chosen.lobby,
    files.* EXCLUDE (lobby, assumed_lobby, folder, stamp, spare, identity)
  FROM chosen JOIN files USING (file)`;

export type Contents = Pick<Manifest, 'files' | 'matches' | 'fileCount' | 'nextFile' | 'segments'>;

/** Adds to the index and removes from it. Nobody sees the result until a manifest names it. */
export class IndexWriter {
  readonly #connection: DuckDBConnection;
  readonly #index: string;
  readonly #appenders: Record<'files' | 'kills' | 'tallies', DuckDBAppender>;
  #segments: Segment[];
  #firstFile: number;
  #nextFile: number;
  #rows = 0;

  static async open(connection: DuckDBConnection, index: string, before: Contents | undefined): Promise<IndexWriter> {
    await connection.run(`
      CREATE TEMP TABLE files ${definition(FILES)};
      CREATE TEMP TABLE kills ${definition(KILLS)};
      CREATE TEMP TABLE tallies ${definition(TALLIES)}`);
    if (before) await connection.run(`INSERT INTO files FROM ${parquet([join(index, before.files.name)])}`);
    const appenders = {
      files: await connection.createAppender('files'),
      kills: await connection.createAppender('kills'),
      tallies: await connection.createAppender('tallies'),
    };
    return new IndexWriter(connection, index, appenders, before);
  }

  private constructor(
    connection: DuckDBConnection,
    index: string,
    appenders: Record<'files' | 'kills' | 'tallies', DuckDBAppender>,
    before: Contents | undefined,
  ) {
    this.#connection = connection;
    this.#index = index;
    this.#appenders = appenders;
    this.#segments = [...(before?.segments ?? [])];
    this.#nextFile = before?.nextFile ?? 0;
    this.#firstFile = this.#nextFile;
  }

  /** The files already taken in from some directories. */
  known(folders: readonly string[]): Promise<{ file: number; path: string; stamp: string }[]> {
    return queryOn(this.#connection)(
      `SELECT file, path, stamp FROM files WHERE folder IN (SELECT unnest(from_json($folders, '["VARCHAR"]')))`,
      { folders: JSON.stringify(folders) },
    );
  }

  async remove(files: readonly number[]): Promise<void> {
    await this.#connection.run(`DELETE FROM files WHERE file IN (SELECT unnest(from_json($files, '["INTEGER"]')))`, {
      files: JSON.stringify(files),
    });
  }

  async add(row: FileRow): Promise<void> {
    const file = this.#nextFile++;
    appendRow(this.#appenders.files, FILES, file, row);
    if (row.spare) return;
    for (const [index, kill] of row.record.killData.entries()) {
      appendRow(this.#appenders.kills, KILLS, file, { kill, number: index + 1 });
    }
    const seen = new Set<string>();
    const first = (key: string): boolean => !seen.has(key) && Boolean(seen.add(key));
    for (const player of row.players) {
      const firstOfName = first(`name ${player.bot} ${player.name}`);
      const firstOfId = first(`id ${player.bot} ${player.id ?? player.name}`);
      appendRow(this.#appenders.tallies, TALLIES, file, { player, firstOfName, firstOfId });
    }
    this.#rows += row.record.killData.length;
    if (this.#rows >= SEGMENT_ROWS) await this.#flush();
  }

  async commit(): Promise<Contents> {
    await this.#flush();
    const query = queryOn(this.#connection);
    const used = await query<{ first: number }>(
      `SELECT DISTINCT first FROM files ASOF JOIN (SELECT unnest([${this.#segments.map(({ first }) => first)}]) AS first)
       ON file >= first`,
    );
    // The newest stays even if it is empty, so that the tables always have their columns.
    const newest = this.#segments.at(-1);
    this.#segments = this.#segments.filter((each) => each === newest || used.some(({ first }) => first === each.first));
    await this.#mergeSmall();
    const [total] = await query<{ count: number }>('SELECT count(*) AS count FROM files');
    return {
      files: await this.#write('FROM files'),
      matches: await this.#write(CHOOSE_MATCHES),
      fileCount: total?.count ?? 0,
      nextFile: this.#nextFile,
      segments: [...this.#segments],
    };
  }

  async #flush(): Promise<void> {
    if (this.#firstFile === this.#nextFile && this.#segments.length > 0) return;
    for (const appender of Object.values(this.#appenders)) appender.flushSync();
    const [kills, tallies] = [await this.#write('FROM kills'), await this.#write('FROM tallies')];
    this.#segments.push({ first: this.#firstFile, rows: this.#rows, kills, tallies });
    this.#firstFile = this.#nextFile;
    this.#rows = 0;
    // Emptying a table would keep its memory.
    for (const name of ['kills', 'tallies'] as const) {
      this.#appenders[name].closeSync();
      await this.#connection.run(`CREATE OR REPLACE TEMP TABLE ${name} AS FROM ${name} LIMIT 0`);
      this.#appenders[name] = await this.#connection.createAppender(name);
    }
  }

  async #mergeSmall(): Promise<void> {
    const start = this.#segments.findLastIndex(({ rows }) => rows >= SEGMENT_ROWS) + 1;
    const small = this.#segments.slice(start);
    if (!small[0] || small.length < MOST_SMALL_SEGMENTS) return;
    const merge = (table: 'kills' | 'tallies'): Promise<Part> =>
      this.#write(
        `FROM ${parquet(small.map((each) => join(this.#index, each[table].name)))} SEMI JOIN files USING (file)`,
      );
    const rows = small.reduce((sum, each) => sum + each.rows, 0);
    const merged = { first: small[0].first, rows, kills: await merge('kills'), tallies: await merge('tallies') };
    this.#segments.splice(start, small.length, merged);
  }

  async #write(query: string): Promise<Part> {
    const name = `${randomUUID()}.parquet`;
    const path = join(this.#index, name);
    await this.#connection.run(`COPY (${query}) TO ${literal(path)} (FORMAT parquet, ROW_GROUP_SIZE 60000)`);
    return { name, size: statSync(path).size };
  }

  close(): void {
    for (const appender of Object.values(this.#appenders)) appender.closeSync();
  }
}
