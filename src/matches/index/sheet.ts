import type { DuckDBAppender, DuckDBConnection, DuckDBType, DuckDBValue } from '@duckdb/node-api';
import { duckdb } from '../database.ts';

/** DuckDB's own unit of work. A call for each value would take longer than reading the records. */
const CHUNK = 2048;

export interface Column<Row> {
  name: string;
  type: 'VARCHAR' | 'INTEGER' | 'DOUBLE' | 'BOOLEAN';
  value(row: Row): DuckDBValue;
}

type Getter<Row, Value> = (row: Row) => Value | undefined;

export function text<Row>(name: string, get: Getter<Row, string>): Column<Row> {
  return { name, type: 'VARCHAR', value: (row) => get(row) || null };
}

export function double<Row>(name: string, get: Getter<Row, number>): Column<Row> {
  return { name, type: 'DOUBLE', value: (row) => get(row) ?? null };
}

export function boolean<Row>(name: string, get: Getter<Row, boolean>): Column<Row> {
  return { name, type: 'BOOLEAN', value: (row) => get(row) ?? false };
}

export function integer<Row>(name: string, get: Getter<Row, number>): Column<Row> {
  const value = (row: Row): number | null => {
    const number = get(row);
    return number !== undefined && (number | 0) === number ? number : null;
  };
  return { name, type: 'INTEGER', value };
}

/** A temporary table that is filled from rows of one type. SQL sees them after `flush`. */
export class Sheet<Row> {
  readonly #connection: DuckDBConnection;
  readonly #name: string;
  readonly #columns: readonly Column<Row>[];
  readonly #types: DuckDBType[];
  #appender: DuckDBAppender | undefined;
  #rows: Row[] = [];

  constructor(connection: DuckDBConnection, name: string, columns: readonly Column<Row>[]) {
    this.#connection = connection;
    this.#name = name;
    this.#columns = columns;
    const duck = duckdb();
    this.#types = columns.map(({ type }) => duck[type]);
  }

  /** Makes the table anew, as emptying it would keep its memory. */
  async reset(): Promise<void> {
    this.close();
    const columns = this.#columns.map(({ name, type }) => `"${name}" ${type}`);
    await this.#connection.run(`CREATE OR REPLACE TEMP TABLE ${this.#name} (${columns.join(', ')})`);
    this.#appender = await this.#connection.createAppender(this.#name);
  }

  add(row: Row): void {
    if (this.#rows.push(row) === CHUNK) this.#append();
  }

  flush(): void {
    this.#append();
    this.#appender?.flushSync();
  }

  close(): void {
    this.#appender?.closeSync();
    this.#appender = undefined;
  }

  #append(): void {
    if (this.#rows.length === 0) return;
    const chunk = duckdb().DuckDBDataChunk.create(this.#types, this.#rows.length);
    for (const [index, { value }] of this.#columns.entries()) chunk.setColumnValues(index, this.#rows.map(value));
    this.#appender?.appendDataChunk(chunk);
    this.#rows = [];
  }
}
