import { type Colour, paint } from '../../base/text/colour.ts';
import { formatDuration } from '../../base/text/duration.ts';
import { formatTable } from '../../base/text/table.ts';
import { plural, printable, quote } from '../../base/text/terminal.ts';
import { localTime, withLocalTimes } from '../../base/text/time.ts';
import { called } from '../../core/ring/explain.ts';
import { describeJob } from './jobs.ts';
import { describeMemory } from './room.ts';
import { type LobbyStateName, STATES } from './states.ts';
import type { LobbyStatus, RingStatus } from './types.ts';
import { updateNotes } from './updates.ts';
import { worldFaults } from './world.ts';

/** What a ring's lobby is called where the operator is: `smp`, `2` or `arena/2`. */
export type Label = (lobby: number) => string;

type Row = LobbyStatus & { label: string };
type Column = [heading: string, cell: (lobby: Row, now: number) => string];

/** The words that begin a note of something wrong, after the name. */
const TROUBLE = /^((?:lobby )?[^\s:]+:? )(problem:|log drift:|cannot run:|the game .*? at [\d :-]+\.)/;

const TONES = { green: 'green', blue: 'blue', violet: 'magenta', amber: 'yellow', red: 'red', grey: 'gray' } as const;
export const colourOf = (state: LobbyStateName): Colour => TONES[STATES[state].tone];

const seconds = (count: number): string => (count < 60 ? `${count.toFixed(1)}s` : formatDuration(count * 1000));

const COLUMNS: readonly Column[] = [
  ['NAME', ({ name }) => name],
  ['STATE', ({ state }) => state],
  [
    'PLAYERS',
    ({ pid, players, capacity, bots }) =>
      pid === null ? '' : `${players}/${capacity}${bots ? ` +${plural(bots, 'bot')}` : ''}`,
  ],
  ['ADDRESS', ({ address }) => address ?? ''],
  ['PORT', ({ address, port }) => (address ? '' : String(port ?? ''))],
  ['ARENA', ({ arena }) => arena ?? ''],
  ['AGE', ({ since }, now) => (since ? formatDuration(now - Date.parse(since)) : '')],
  ['CPU BUSY/IDLE', ({ cpu }) => (cpu ? `${seconds(cpu.busy)}/${seconds(cpu.idle)}` : '')],
  ['MEMORY', ({ memory }) => describeMemory(memory)],
  [
    'BACKUP',
    ({ backup }, now) =>
      backup?.last ? `${formatDuration(Math.max(0, now - Date.parse(backup.last)))} ago` : backup ? 'none yet' : '',
  ],
  ['VERSION', ({ update }) => update?.version ?? ''],
  ['WATCHES', ({ watches }) => String(watches ?? '')],
  ['REASON', ({ waits }, now) => withLocalTimes(waits[0] ?? '', now)],
];

/** On a terminal that is too narrow, these give way in this order. */
const DISPENSABLE = ['CPU BUSY/IDLE', 'WATCHES', 'AGE', 'NAME', 'ARENA', 'VERSION', 'MEMORY'];

/** The heading of a column of labels. */
export const headingFor = (labels: readonly string[]): string =>
  labels.every((label) => /^\d+$/.test(label)) ? 'LOBBY' : 'GAME';

export function driftLines({ lobby, drift }: LobbyStatus, label: Label): string[] {
  return drift.flatMap(({ symptom, count, samples }) => [
    `${called(label(lobby))}: log drift: ${symptom} (${count === 1 ? 'once' : `${count} times`})`,
    ...samples.map((line) => `    ${quote(line, 200)}`),
  ]);
}

/** The next try is among the lobby's waits. */
export function crashLines({ lobby, crash }: LobbyStatus, label: Label, now: number): string[] {
  if (!crash) return [];
  const printed = crash.lines.length > 0 ? 'Its last lines:' : 'It printed nothing.';
  return [
    `${called(label(lobby))}: the game ${crash.how} at ${localTime(Date.parse(crash.at), now)}. ${printed}`,
    ...crash.lines.map((line) => `    | ${line}`),
    ...(crash.lines.length > 0 ? [`    See more with: lobbyring logs ${label(lobby)} --crash`] : []),
  ];
}

export const cannotRunLines = (name: string, fault: string): string[] =>
  fault.split('\n').map((line) => `${name} cannot run: ${line}`);

/** What holds for several lobbies alike is said once. */
export function jobLines(lobbies: readonly LobbyStatus[], label: Label): string[] {
  const said = new Map<string, string[]>();
  for (const { lobby, jobs = [] } of lobbies) {
    for (const text of jobs.map(describeJob)) said.set(text, [...(said.get(text) ?? []), label(lobby)]);
  }
  return [...said].map(
    ([text, labels]) => `${labels.length > 1 ? `lobbies ${labels.join(', ')}` : called(labels.join())}: ${text}`,
  );
}

function notesOf({ lobbies }: RingStatus, label: Label, now: number): string[] {
  const own = lobbies.flatMap((lobby) => [
    ...[
      ...lobby.waits.slice(1),
      ...updateNotes(lobby, label(lobby.lobby)),
      ...[...lobby.problems, ...worldFaults(lobby)].map((problem) => `problem: ${problem}`),
    ].map((note) => `${called(label(lobby.lobby))}: ${withLocalTimes(note, now)}`),
    ...crashLines(lobby, label, now),
    ...driftLines(lobby, label),
  ]);
  const jobs = jobLines(lobbies, label).map((line) => withLocalTimes(line, now));
  return [...own, ...jobs];
}

/** A table with a row a lobby, without the columns that no lobby fills, and below it `more` and all that did not fit. */
export function formatRings(
  rings: readonly { status: RingStatus; label: Label }[],
  more: readonly string[],
  { colour = paint, width = (process.stdout.isTTY && process.stdout.columns) || Number.POSITIVE_INFINITY } = {},
): string {
  const now = Date.parse(rings[0]?.status.time ?? '');
  const lobbies = rings.flatMap(({ status, label }) =>
    status.lobbies.map((each) => ({ ...each, label: label(each.lobby) })),
  );
  const first: Column = [
    headingFor(lobbies.map(({ label }) => label)),
    ({ label, holder }) => `${label}${holder && called(label) !== label ? '*' : ''}`,
  ];
  const repeats = lobbies.every(({ name, label }) => name === label.replace('/', ' '));
  const filled = [first, ...COLUMNS].filter(([heading, cell]) =>
    heading === 'NAME' ? !repeats : heading === 'PLAYERS' || lobbies.some((lobby) => cell(lobby, now) !== ''),
  );
  const cellsOf = (columns: readonly Column[]): string[][] => [
    columns.map(([heading]) => heading),
    ...lobbies.map((lobby) => columns.map(([, cell]) => cell(lobby, now) || '-')),
  ];
  const fits = (columns: readonly Column[]): boolean =>
    formatTable(cellsOf(columns))
      .split('\n')
      .every((line) => line.length <= width);
  const columns = DISPENSABLE.reduce(
    (kept, name) => (fits(kept) ? kept : kept.filter(([heading]) => heading !== name)),
    filled,
  );
  const notes = rings.flatMap(({ status, label }) => notesOf(status, label, now));
  const style = (cell: string, column: number, row: number): string => {
    const lobby = lobbies[row - 1];
    if (!lobby) return colour('bold', cell);
    return columns[column]?.[0] === 'STATE' ? colour(colourOf(lobby.state), cell) : cell;
  };
  const table = lobbies.length === 0 ? '' : formatTable(cellsOf(columns), undefined, style);
  const marked = (note: string): string =>
    printable(note).replace(TROUBLE, (_, who, word) => who + colour('red', word));
  return [table, [...notes, ...more].map(marked).join('\n')].filter(Boolean).join('\n\n');
}
