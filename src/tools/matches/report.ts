import { formatDuration, SECOND } from '../../base/text/duration.ts';
import { formatTable } from '../../base/text/table.ts';
import { printable, printableJson } from '../../base/text/terminal.ts';
import { DAYS } from './quiet-windows.ts';
import type { SqlResult } from './sql.ts';
import type {
  Activity,
  ArenaRow,
  ConfigFile,
  MatchDetail,
  MatchRow,
  Party,
  PlayerRow,
  RivalRow,
  ScoreboardRow,
} from './types.ts';
import { describePlay, scheduleAdvice, swapName, teamName } from './words.ts';

type Cell = string | number | null | undefined;
/** A heading that starts with ">" is aligned right. */
type Columns<Row> = Record<string, (row: Row) => Cell>;

/** Leaves out each column that has nothing in it, since games differ in what they log. */
function table<Row>(rows: readonly Row[], columns: Columns<Row>): string {
  const shown = Object.entries(columns).filter(([, get]) => rows.some((row) => (get(row) ?? '') !== ''));
  const right = new Set(shown.flatMap(([heading], column) => (heading.startsWith('>') ? [column] : [])));
  const body = rows.map((row) => shown.map(([, get]) => String(get(row) ?? '-')));
  return formatTable([shown.map(([heading]) => heading.replace('>', '')), ...body], right);
}

const length = (seconds: number | null): Cell =>
  seconds === null ? null : formatDuration(Math.round(seconds) * SECOND);
const time = ({ time }: MatchRow): string | undefined => time?.replace('T', ' ').slice(0, -1);
const score = (row: MatchRow): Cell =>
  (row.team0Score ?? row.team1Score) === null
    ? null
    : [row.team0Name, `${row.team0Score ?? 0}:${row.team1Score ?? 0}`, row.team1Name].filter(Boolean).join(' ');
/** In a column of its own, where no name can imitate it. */
const botMark = ({ bot }: { bot: boolean }): string => (bot ? 'bot' : '');

function clock(seconds: number | null): Cell {
  if (seconds === null) return null;
  const whole = Math.floor(Math.abs(seconds));
  return `${seconds < 0 ? '-' : ''}${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, '0')}`;
}

export function formatMatches(rows: readonly MatchRow[]): string {
  return table(rows, {
    ID: (row) => row.id,
    'TIME (UTC)': time,
    GAME: (row) => row.ring,
    LOBBY: (row) => row.lobby,
    ARENA: (row) => row.arena,
    '>SCORE': score,
    '>KILLS': (row) => row.kills,
    '>HUMANS': (row) => row.humans,
    '>BOTS': (row) => row.bots,
    '>LENGTH': (row) => length(row.seconds),
    NOTE: (row) => (row.partial ? 'cut short' : ''),
  });
}

export function formatMatch(match: MatchDetail): string {
  const facts: [string, Cell][] = [
    ['Match', `${match.id}${match.partial ? ' (cut short, so its result is not final)' : ''}`],
    ['Time', match.time && `${time(match)} UTC`],
    ['Lobby', match.lobby],
    ['Game', match.ring === undefined ? match.game : `${match.ring} (${match.game})`],
    ['Arena', match.arena],
    ['Score', score(match)],
    ['Sides', formatSides(match)],
    ['Length', length(match.seconds)],
    ['File', match.path],
  ];
  const ifAny = (key: 'headshots' | 'teamKills') => (row: ScoreboardRow) =>
    match.scoreboard.some((each) => each[key] > 0) ? row[key] : null;
  const scoreboard = table(match.scoreboard, {
    PLAYER: (row) => row.name,
    KIND: botMark,
    TEAM: ({ team }) => (team === null ? null : teamName(match, team)),
    '>SCORE': (row) => row.score,
    '>KILLS': (row) => row.kills,
    '>DEATHS': (row) => row.deaths,
    '>SUICIDES': (row) => row.suicides,
    '>WORLD': (row) => row.worldDeaths,
    '>HEADSHOTS': ifAny('headshots'),
    '>TEAM KILLS': ifAny('teamKills'),
  });
  return [
    formatTable(facts.filter(([, value]) => value !== null).map(([name, value]) => [name, String(value)])),
    match.scoreboard.length > 0 ? scoreboard : 'There is no scoreboard: this record names nobody.',
    match.rounds.length > 0 ? formatTimeline(match) : 'Nobody was killed.',
  ].join('\n\n');
}

function formatSides(match: MatchDetail): Cell {
  const halves = match.rounds
    .filter(({ swapped }, index) => swapped || index === 0)
    .flatMap(({ sides }) => (sides ? [sides] : []));
  if (halves.length < 2) return null;
  const played = (team: number): string => halves.map((sides) => sides[team]).join(', then ');
  return [0, 1].map((team) => `${teamName(match, team)} played ${played(team)}`).join('; ');
}

function formatTimeline({ rounds, ...match }: MatchDetail): string {
  const who = ({ name, team, bot }: Party): string =>
    name ?? `${bot ? 'a bot' : 'a player'}${team === null ? '' : ` of ${teamName(match, team)}`}`;
  const kills = rounds.flatMap((round) => round.kills.map((kill, index) => ({ ...kill, round, first: index === 0 })));
  return table(kills, {
    '>ROUND': ({ round, first }) => (first ? round.round : ''),
    '>AT': (kill) => clock(kill.seconds),
    SHOOTER: ({ shooter, kind }) => (shooter && kind === 'kill' ? who(shooter) : `(${kind})`),
    VICTIM: (kill) => who(kill.victim),
    WEAPON: (kill) => kill.weapon,
    HIT: (kill) => kill.hit,
    NOTE: ({ round, first, teamKill }) =>
      [first && round.swapped && `after ${swapName(rounds, round).toLowerCase()}`, teamKill && 'team kill']
        .filter(Boolean)
        .join(', '),
  });
}

export function formatPlayers(rows: readonly PlayerRow[]): string {
  return table(rows, {
    PLAYER: (row) => row.name,
    ID: (row) => row.id,
    KIND: botMark,
    '>MATCHES': (row) => row.matches,
    '>KILLS': (row) => row.kills,
    '>DEATHS': (row) => row.deaths,
    '>RATIO': (row) => row.ratio.toFixed(2),
    '>BOT KILLS': (row) => row.botKills,
    '>BOT DEATHS': (row) => row.botDeaths,
    '>SUICIDES': (row) => row.suicides,
    '>WORLD': (row) => row.worldDeaths,
  });
}

export function formatRivals(rows: readonly RivalRow[]): string {
  return table(rows, {
    OPPONENT: (row) => row.opponent,
    KIND: botMark,
    '>MATCHES': (row) => row.matches,
    '>KILLS': (row) => row.kills,
    '>DEATHS': (row) => row.deaths,
    '>RATIO': (row) => row.ratio.toFixed(2),
  });
}

export function formatArenas(rows: readonly ArenaRow[]): string {
  const hasTeams = (row: ArenaRow): boolean => row.team0Wins + row.team1Wins + row.draws > 0;
  const ifTeams = (count: (row: ArenaRow) => number) => (row: ArenaRow) => (hasTeams(row) ? count(row) : null);
  const sided = rows.filter(hasTeams);
  const heading = (team: number, what: string): string => {
    const [name, other] = new Set(sided.map((row) => teamName(row, team)));
    return `>${name !== undefined && other === undefined ? name.toUpperCase() : `TEAM ${team}`} ${what}`;
  };
  return table(rows, {
    ARENA: (row) => row.arena ?? '(unknown)',
    '>MATCHES': (row) => row.matches,
    '>KILLS': (row) => row.kills,
    [heading(0, 'WINS')]: ifTeams((row) => row.team0Wins),
    [heading(1, 'WINS')]: ifTeams((row) => row.team1Wins),
    '>DRAWS': ifTeams((row) => row.draws),
    [heading(0, 'SHARE')]: ({ team0Share }) => (team0Share === null ? null : `${Math.round(team0Share * 100)}%`),
    '>MEDIAN LENGTH': (row) => length(row.medianSeconds),
  });
}

export function formatActivity(activity: Activity, files: readonly ConfigFile[]): string {
  const { timezone, hours, doubt, downtime } = activity;
  const grid = Array.from({ length: 24 }, (_, hour) => [
    `${String(hour).padStart(2, '0')}:00`,
    ...hours.filter((row) => row.hour === hour).map((row) => String(row.matches + (row.visits ?? 0) || '.')),
  ]);
  const [sentence, config] = scheduleAdvice(activity, files);
  return [
    `${describePlay(activity)}, by the hour they started in ${timezone}`,
    formatTable([['', ...DAYS], ...grid], new Set([1, 2, 3, 4, 5, 6, 7])),
    downtime.length > 0
      ? `${printable(sentence)}\n\n${config}`
      : (doubt ?? 'No three hours in a row are quiet. A higher --quiet allows more play in a quiet hour.'),
  ].join('\n\n');
}

export function formatSql({ columns, rows }: SqlResult): string {
  const numeric = columns.flatMap((_, column) => (rows.some((row) => typeof row[column] === 'number') ? [column] : []));
  const cell = (value: unknown): string =>
    value === null ? 'NULL' : typeof value === 'object' ? JSON.stringify(value) : String(value);
  return formatTable([columns, ...rows.map((row) => row.map(cell))], new Set(numeric));
}

/** One row a line. What a terminal would act on is escaped, in a way that JSON reads back the same. */
export function formatJson(rows: readonly object[]): string {
  return rows.length === 0 ? '[]' : `[\n${rows.map((row) => printableJson(row)).join(',\n')}\n]`;
}
