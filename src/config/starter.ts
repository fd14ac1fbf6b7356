import type { Game } from '../games/game.ts';

export const EVIDENCE: Record<Game['evidence'], string> = {
  server: 'Its patterns are proven on a running server with real clients.',
  log: 'Its patterns are proven on a saved log, and were never run against a server.',
  reported: 'Its patterns come from reported line shapes, and were never run against a server.',
  untested: 'Check its patterns with "lobbyring replay".',
};

/** JSON's strings are TOML's too. */
const text = (value: string): string =>
  value.includes('"') && !/['\p{Cc}]/u.test(value) ? `'${value}'` : JSON.stringify(value);

/** The config that `init` writes. `reference` is the game's name, or the path of its profile. */
export function starterConfig(game: Game, reference: string): string {
  const { command, port, workdir, notes } = game.init;
  const words = (command.length > 0 ? command : ['./server']).map(text);
  const list =
    words.join(', ').length <= 90
      ? `[${words.join(', ')}]`
      : `[
  ${wrap(words)},
]`;
  const lines = [
    `# A ring of ${game.title} servers. ${EVIDENCE[game.evidence]}`,
    `game = ${text(reference)}`,
    '',
    ...notes.map((note) => `# ${note}`),
    '# Each lobby fills in {name}, {port}, {capacity}, {lobby}, {password} and {dir}. No shell is involved.',
    `${command.length === 0 && game.launch ? '# ' : ''}command = ${list}`,
    '',
    ...aligned([
      ['name = "Lobby {lobby}"', ''],
      ['lobbies = 3', 'the most that run at once; only those that are needed do'],
      [`capacity = ${game.capacity}`, 'players that fill a lobby, and so start the next'],
      ...(port > 0 ? [[`port = ${port}`, "lobby 1's; lobby N gets port + N - 1"] as const] : []),
      ['dir = "state"', 'controls, stat files, logs and records; relative to this file'],
      ...(workdir ? [[`workdir = ${text(workdir)}`, 'where the game writes its own files'] as const] : []),
      ['# minuptime = "5m"', 'time empty before a lobby gives way to its neighbour'],
      ['# timeout = "15m"', 'time empty before a spare lobby stops by itself'],
    ]),
  ];
  return `${lines.join('\n')}\n`;
}

function aligned(rows: readonly (readonly [string, string])[]): string[] {
  return rows.map(([setting, comment]) => (comment ? `${setting.padEnd(24)}# ${comment}` : setting));
}

/** An option a line, with its values. */
function wrap(words: readonly string[]): string {
  return words.reduce((text, word) => `${text},${/^.[+-]| /.test(word) ? '\n  ' : ' '}${word}`);
}
