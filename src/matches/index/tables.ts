import type { DuckDBAppender } from '@duckdb/node-api';
import type { Kill, MatchRecord, Point } from '../../facts/record.ts';
import type { Origin } from '../origin.ts';
import type { FoundFile } from '../scan.ts';
import { hasHumans, killKind, type Tally } from '../tally.ts';

/** A table that is filled from values of one type. Each starts with `file`, the number of the file it came from. */
type Table<Row> = Column<Row>[];

interface Column<Row> {
  name: string;
  type: string;
  append(appender: DuckDBAppender, row: Row): void;
}

function columnOf<Value>(type: string, append: (appender: DuckDBAppender, value: Value) => void) {
  return <Row>(name: string, get: (row: Row) => Value | undefined): Column<Row> => ({
    name,
    type,
    append(appender, row) {
      const value = get(row);
      if (value === undefined) appender.appendNull();
      else append(appender, value);
    },
  });
}

const text = columnOf<string>('VARCHAR', (appender, value) => appender.appendVarchar(value));
const integer = columnOf<number>('INTEGER', (appender, value) =>
  (value | 0) === value ? appender.appendInteger(value) : appender.appendNull(),
);
const double = columnOf<number>('DOUBLE', (appender, value) => appender.appendDouble(value));
const boolean = columnOf<boolean>('BOOLEAN', (appender, value) => appender.appendBoolean(value));

function point(name: string, get: (kill: Kill) => Point | undefined): Column<KillRow>[] {
  return (['x', 'y', 'z'] as const).map((axis) => double(`${name}_${axis}`, ({ kill }) => get(kill)?.[axis]));
}

export interface FileRow {
  found: FoundFile;
  record: MatchRecord;
  origin: Origin;
  players: Tally[];
  /** A clean copy that adds nothing to the full one beside it. Its kills are not stored. */
  spare: boolean;
}

function headcount({ players }: FileRow, bot: boolean): number | undefined {
  if (players.length === 0) return undefined;
  return new Set(players.filter((player) => player.bot === bot).map((player) => player.name)).size;
}

function lastKill({ record }: FileRow): number | undefined {
  const last = record.killData.reduce((latest, kill) => Math.max(latest, kill.killTime ?? -1), -1);
  return last < 0 ? undefined : last;
}

export const FILES: Table<FileRow> = [
  text('path', ({ found }) => found.path),
  text('folder', ({ found }) => found.folder),
  text('stamp', ({ found }) => found.stamp),
  boolean('spare', ({ spare }) => spare),
  text('identity', ({ origin }) => origin.identity),
  text('lobby', ({ origin }) => origin.lobby),
  text('assumed_lobby', ({ found }) => found.lobby),
  double('ms', ({ origin }) => origin.at),
  text('game', ({ record }) => record.game ?? 'snapshot-vr'),
  text('arena', ({ record }) => record.arenaName || undefined),
  double('game_mode', ({ record }) => record.gameMode),
  double('team0_score', ({ record }) => record.team0Score),
  double('team1_score', ({ record }) => record.team1Score),
  integer('kills', ({ record }) => record.killData.length),
  integer('humans', (row) => headcount(row, false)),
  integer('bots', (row) => headcount(row, true)),
  double('seconds', lastKill),
  boolean('partial', ({ record }) => record.partial ?? false),
  boolean('clean', ({ players }) => players.length === 0),
  text('game_match_id', ({ record }) => record.matchId),
  text('version', ({ record }) => record.version),
  boolean('has_humans', ({ record }) => hasHumans(record)),
  boolean('has_positions', ({ record }) => record.killData.some(({ enemyLocation: at }) => at?.x || at?.y || at?.z)),
];

export interface KillRow {
  kill: Kill;
  number: number;
}

export const KILLS: Table<KillRow> = [
  integer('number', ({ number }) => number),
  text('kind', ({ kill }) => killKind(kill)),
  integer('round', ({ kill }) => kill.roundNumber),
  double('round_seconds', ({ kill }) => kill.roundStartTime),
  double('seconds', ({ kill }) => kill.killTime),
  text('shooter', ({ kill }) => kill.shooterName || kill.shooterId),
  text('shooter_id', ({ kill }) => kill.shooterId),
  integer('shooter_team', ({ kill }) => kill.shooterTeam),
  boolean('shooter_is_bot', ({ kill }) => kill.shooterIsBot ?? false),
  text('victim', ({ kill }) => kill.enemyName || kill.enemyId),
  text('victim_id', ({ kill }) => kill.enemyId),
  integer('victim_team', ({ kill }) => kill.enemyTeam),
  boolean('victim_is_bot', ({ kill }) => kill.enemyIsBot ?? false),
  text('weapon', ({ kill }) => kill.weapon),
  text('hit', ({ kill }) => kill.impactCollider || undefined),
  ...point('shooter', (kill) => kill.shooterLocation),
  ...point('victim', (kill) => kill.enemyLocation),
  ...point('shot', (kill) => kill.shotOrigin),
  ...point('impact', (kill) => kill.impactLocation),
  ...point('impact_local', (kill) => kill.impactLocationLocal),
];

/** The flags let a leaderboard count matches with a sum, where a player had two names or two ids in one. */
export interface TallyRow {
  player: Tally;
  firstOfName: boolean;
  firstOfId: boolean;
}

export const TALLIES: Table<TallyRow> = [
  text('name', ({ player }) => player.name),
  text('player_id', ({ player }) => player.id),
  boolean('bot', ({ player }) => player.bot),
  boolean('first_of_name', ({ firstOfName }) => firstOfName),
  boolean('first_of_id', ({ firstOfId }) => firstOfId),
  integer('kills', ({ player }) => player.kills),
  integer('deaths', ({ player }) => player.deaths),
  integer('bot_kills', ({ player }) => player.botKills),
  integer('bot_deaths', ({ player }) => player.botDeaths),
  integer('suicides', ({ player }) => player.suicides),
  integer('world_deaths', ({ player }) => player.worldDeaths),
];

export function definition<Row>(columns: Table<Row>): string {
  return `(file INTEGER, ${columns.map(({ name, type }) => `"${name}" ${type}`).join(', ')})`;
}

export function appendRow<Row>(appender: DuckDBAppender, columns: Table<Row>, file: number, row: Row): void {
  appender.appendInteger(file);
  for (const column of columns) column.append(appender, row);
  appender.endRow();
}
