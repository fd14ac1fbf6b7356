import { randomBytes } from 'node:crypto';
import { dirname, relative, resolve } from 'node:path';
import { tomlText as text } from '../../base/input/spelling.ts';
import { dialledBy, type Game, PACKET_PROTOCOLS } from '../games/game.ts';
import { isProfilePath } from '../games/load.ts';

export const EVIDENCE: Record<Game['evidence'], string> = {
  server: 'Support for this game was tested on a running server with real clients.',
  log: 'Support for this game was tested on saved logs, and never run against a server.',
  reported: 'Support for this game rests on log lines that others have quoted, and was never run against a server.',
  untested: 'This profile is untested: try it on a real log with "lobbyring replay".',
};

export const WAKE_LIMITS = [
  'A sleeping server drops off public server lists, so its players need the address.',
  "A game that is relayed, as by Steam or crossplay, cannot be woken: its players' packets never reach the port.",
];

/** Unless the profile says otherwise, a game is woken if it is known how its players knock. */
const wakes = ({ init, wake, query }: Game): boolean =>
  init.wake ?? (wake.transport !== undefined || PACKET_PROTOCOLS.some((protocol) => protocol === query?.protocol));

/**
 * What a starter's empty game does. It sleeps if a player then gets in at the first dial, which over TCP takes a
 * compiler, and is frozen otherwise. Nothing is known of how an untested game takes either.
 */
export function restOf(game: Game, hasCompiler: boolean): Rest {
  if (!wakes(game) || game.evidence === 'untested') return undefined;
  return game.init.slow || (dialledBy(game).includes('tcp') && !hasCompiler) ? 'freeze' : 'sleep';
}

type Rest = 'sleep' | 'freeze' | undefined;

/** How many ports a starter's ring uses, from lobby 1's upward. */
export const portsTaken = ({ init }: Game): number => (init.port > 0 ? init.lobbies * init.portstep : 0);

/** What `game` must be in the config at `configPath`, for a game that was asked for as `nameOrPath`. */
export function referenceTo(nameOrPath: string, game: Game, configPath: string): string {
  return isProfilePath(nameOrPath) ? `./${relative(dirname(resolve(configPath)), nameOrPath)}` : game.name;
}

/** A setting and its comment. */
type Row = readonly [string, string];

interface StarterOptions {
  port?: number;
  /** What players see, before the lobby's number if the game has several. */
  name?: string;
  /** In place of the command's first word. */
  program?: string;
  hasCompiler?: boolean;
}

/** A server that is taken over where it lies. */
export interface Existing {
  workdir: string;
  command: string[];
  env: Record<string, string>;
  world: string[];
  port: number;
  capacity: number;
  name: string | undefined;
  relayed: boolean;
}

/** The config that `add --from` writes. It has no `files`, so the server's own stay as they are. */
export function existingConfig(game: Game, reference: string, server: Existing & { name: string }): string {
  const { command, env, world, workdir, port, capacity, name } = server;
  const own = { ...game, init: { ...game.init, command, env } };
  const rows: (Row | false)[] = [
    [`name = ${text(name)}`, 'what "lobbyring status" and the dashboard show'],
    [`capacity = ${capacity}`, 'as the server has it; this does not change it'],
    port > 0 && [`port = ${port}`, 'as the server has it; this does not change it'],
    STATE_ROW,
    [`workdir = ${text(workdir)}`, 'where the server lies'],
    world.length > 0 && worldRow(world),
    ADDRESS_ROW,
  ];
  return paragraphsOf([
    [`# ${game.title}, run where it lies. ${EVIDENCE[game.evidence]}`, `game = ${text(reference)}`],
    [
      '# The server goes by its own settings, and lobbyring changes none. If you change its port or seats there, change them here too.',
      ...comments(game.existing.notes),
      '# What starts the server, one argument an item.',
      ...commandLines(own),
    ],
    aligned(rows.filter((row) => row !== false)),
    server.relayed ? [] : wakeLines(game, port, undefined),
  ]);
}

/** The config that `init` and `add` write. */
export function starterConfig(
  game: Game,
  reference: string,
  { port = game.init.port, name, program, hasCompiler = true }: StarterOptions = {},
): string {
  const shown = name !== undefined && game.init.lobbies === 1 ? name : `${name ?? 'Lobby'} {lobby}`;
  const { notes, files } = game.init;
  return paragraphsOf([
    [`# ${game.title}, run by lobbyring. ${EVIDENCE[game.evidence]}`, `game = ${text(reference)}`],
    [
      ...comments(notes),
      '# What starts the server, one argument an item. {name}, {port}, {capacity}, {lobby}, {password} and {dir} are filled in.',
      ...commandLines(game, program),
    ],
    aligned(ringRows(game, port, shown)),
    game.init.source ? aligned(sourceRows(game.init.source)) : [],
    wakeLines(game, port, restOf(game, hasCompiler)),
    // Dotted keys, since a [files] table would take in any key that is added below it.
    Object.entries(files).flatMap(([target, template]) => [
      '# Written into the workdir before each start.',
      `files.${tomlKey(target)} = ${template.includes('\n') ? block(template) : text(template)}`,
    ]),
  ]);
}

function paragraphsOf(paragraphs: readonly string[][]): string {
  return `${paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}

function commandLines({ init, launch }: Game, program = init.command[0] ?? './server'): string[] {
  const variables = Object.entries(init.env).map(([key, value]) => `${tomlKey(key)} = ${text(value)}`);
  const words = [program, ...init.command.slice(1)].map(text);
  const list = words.join(', ').length <= 90 ? `[${words.join(', ')}]` : `[\n  ${wrap(words)},\n]`;
  return [
    `${init.command.length === 0 && launch ? '# ' : ''}command = ${list}`,
    ...(variables.length > 0 ? [`env = { ${variables.join(', ')} }`] : []),
  ];
}

const STATE_ROW: Row = ['dir = "state"', 'where lobbyring keeps its state, logs and records; relative to this file'];
const ADDRESS_ROW: Row = [
  '# address = "play.example.org"',
  'the host name that players join, for "lobbyring status" to show',
];
const worldRow = (world: readonly string[]): Row => [worldLine(world), 'what is backed up; relative to the workdir'];

function ringRows({ init, capacity, rcon }: Game, port: number, name: string): Row[] {
  const { lobbies, portstep, workdir, world } = init;
  const several = lobbies > 1;
  const rows: (Row | false)[] = [
    [
      `name = ${text(name)}`,
      `what players see${name.includes('{lobby}') ? ' in their list of servers' : '; with several servers, put {lobby} in it'}`,
    ],
    [
      `lobbies = ${lobbies}`,
      several
        ? 'the most servers that run at once; only those that are needed do'
        : 'how many servers; each further one is a separate world',
    ],
    [`capacity = ${capacity}`, several ? 'players that fill a server, and so start the next' : 'the most players'],
    port > 0 && [
      `port = ${port}`,
      several ? `the first server's; each further one's is ${portstep} higher` : 'the port that players join',
    ],
    portstep > 1 && [`portstep = ${portstep}`, 'how many ports one server uses'],
    STATE_ROW,
    workdir !== undefined && [`workdir = ${text(workdir)}`, 'where the game writes its own files'],
    world.length > 0 && worldRow(world),
    rcon !== undefined && [
      `rconpassword = "${randomBytes(12).toString('hex')}"`,
      'for "lobbyring send"; keep it secret',
    ],
    ADDRESS_ROW,
    several && ['# minuptime = "5m"', 'how long an empty server stays while another has free seats'],
    several && ['# timeout = "15m"', 'how long a spare server waits for a player before it stops'],
  ];
  return rows.filter((row) => row !== false);
}

const sourceRows = (from: string): Row[] => [
  [
    `source.from = ${text(from)}`,
    `what "lobbyring update" installs${from === 'vanilla' ? '; or "paper", or "fabric"' : ''}`,
  ],
  ['# source.check = "6h"', 'look for updates so often, and apply them when nobody is on'],
];

function wakeLines(game: Game, port: number, rest: Rest): string[] {
  if (!wakes(game)) return [];
  const withNoPort: Row = ['# wake = true', 'once "port" is set: a stopped server starts when a player tries to join'];
  return [...comments(WAKE_LIMITS), ...aligned(port > 0 ? wakeRows(game, rest) : [withNoPort])];
}

function wakeRows({ init }: Game, rest: Rest): Row[] {
  const twice = init.slow ? '; it is slow to start, so whoever wakes it may have to join twice' : '';
  const compiler = rest === 'freeze' && !init.slow ? '; install a C compiler first, or players have to join twice' : '';
  const row = (key: Rest, value: string, comment: string): Row => [
    `${key === rest ? '' : '# '}${key} = "${value}"`,
    comment,
  ];
  return [
    ['wake = true', 'a stopped server starts when a player tries to join'],
    row('sleep', '10m', `stop it once nobody has played for this long${twice}${compiler}`),
    ...(init.slow || rest === 'freeze'
      ? [row('freeze', '1m', 'pause it once nobody has played for this long; a player gets in at once')]
      : []),
  ];
}

export const worldLine = (paths: readonly string[]): string => `world = [${paths.map(text).join(', ')}]`;

const comments = (lines: readonly string[]): string[] =>
  lines.flatMap((line) => line.split(/\r?\n/)).map((line) => `# ${line}`);

const aligned = (rows: readonly Row[]): string[] =>
  rows.map(([setting, comment]) => `${setting.padEnd(31)} # ${comment}`);

const block = (value: string): string => (/'''|(?![\n\t])\p{Cc}/u.test(value) ? text(value) : `'''\n${value}'''`);

const tomlKey = (key: string): string => (/^[\w-]+$/.test(key) ? key : text(key));

/** An option a line, with its values. */
function wrap(words: readonly string[]): string {
  return words.reduce((text, word) => `${text},${/^.[+-]| /.test(word) ? '\n  ' : ' '}${word}`);
}
