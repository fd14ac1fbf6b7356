import { randomUUID } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import type { DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';

export type Parameters = Record<string, string | number | boolean>;

/** Rows of the shape that the query's own column list gives. */
export type Query = <Row>(sql: string, parameters?: Parameters) => Promise<Row[]>;

/** A database in memory, over the index's Parquet files. There is no database file, so there is no lock to wait for. */
export async function openDatabase(index: string): Promise<DuckDBInstance> {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  return DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    // The games on this host come first. What does not fit spills to disk.
    memory_limit: '512MB',
    threads: String(Math.min(4, availableParallelism())),
    temp_directory: join(index, `spill-${randomUUID()}`),
  });
}

export function queryOn(connection: DuckDBConnection): Query {
  return async <Row>(sql: string, parameters: Parameters = {}) => {
    const result = await connection.runAndReadAll(sql, Object.keys(parameters).length > 0 ? parameters : undefined);
    const rows = result.getRowObjects();
    for (const row of rows) {
      for (const key in row) if (typeof row[key] === 'bigint') row[key] = Number(row[key]);
    }
    return rows as Row[];
  };
}

/** For the places where SQL takes no parameter, such as a file's name. Players' text never comes here. */
export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function parquet(paths: readonly string[]): string {
  const exact = paths.map((path) => literal(path.replace(/[*?[]/g, '[$&]')));
  return `read_parquet([${exact.join(', ')}], hive_partitioning = false)`;
}
