import { formatDuration } from '../text/duration.ts';
import { formatTable } from '../text/table.ts';
import { printable, quote } from '../text/terminal.ts';
import type { LobbyStatus, RingStatus } from './types.ts';

type Column = [heading: string, cell: (lobby: LobbyStatus, now: number) => string];

const seconds = (count: number): string => (count < 60 ? `${count.toFixed(1)}s` : formatDuration(count * 1000));

const COLUMNS: readonly Column[] = [
  ['LOBBY', ({ lobby, holder }) => `${lobby}${holder ? '*' : ''}`],
  ['NAME', ({ name }) => name],
  ['STATE', ({ state }) => state],
  [
    'PLAYERS',
    ({ pid, players, capacity, bots }) =>
      pid === null ? '' : `${players}/${capacity}${bots ? ` +${bots} bot${bots > 1 ? 's' : ''}` : ''}`,
  ],
  ['PORT', ({ port }) => String(port ?? '')],
  ['ARENA', ({ arena }) => arena ?? ''],
  ['AGE', ({ since }, now) => (since ? formatDuration(now - Date.parse(since)) : '')],
  ['CPU BUSY/IDLE', ({ cpu }) => (cpu ? `${seconds(cpu.busy)}/${seconds(cpu.idle)}` : '')],
  ['WATCHES', ({ watches }) => String(watches ?? '')],
  ['REASON', ({ waits }) => waits[0] ?? ''],
];

export function driftLines({ lobby, drift }: Pick<LobbyStatus, 'lobby' | 'drift'>): string[] {
  return drift.flatMap(({ symptom, count, samples }) => [
    `lobby ${lobby}: log drift: ${symptom} (${count === 1 ? 'once' : `${count} times`})`,
    ...samples.map((line) => `    ${quote(line, 200)}`),
  ]);
}

/** A table with a row a lobby, without the columns that no lobby fills, and below it all that did not fit. */
export function formatStatus({ lobbies, topology, time }: RingStatus): string {
  const now = Date.parse(time);
  const columns = COLUMNS.filter(
    ([heading, cell]) => heading === 'PLAYERS' || lobbies.some((lobby) => cell(lobby, now) !== ''),
  );
  const rows = lobbies.map((lobby) => columns.map(([, cell]) => cell(lobby, now) || '-'));
  const notes = lobbies.flatMap(({ lobby, waits, problems, drift }) => [
    ...[...waits.slice(1), ...problems.map((problem) => `problem: ${problem}`)].map(
      (note) => `lobby ${lobby}: ${note}`,
    ),
    ...driftLines({ lobby, drift }),
  ]);
  if (topology.length > 0)
    notes.push(...topology, '"lobbyring doctor --fix" mends the ring; a running one mends itself.');
  const table = formatTable([columns.map(([heading]) => heading), ...rows]);
  return notes.length === 0 ? table : `${table}\n\n${notes.map((note) => printable(note)).join('\n')}`;
}
