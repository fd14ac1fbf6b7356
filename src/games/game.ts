import type { GameEvent } from '../lobby/game-events.ts';

export type Stream = 'stdout' | 'stderr';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** Everything that lobbyring knows about one game. */
export interface Game {
  /** As in `game = "ddnet"`, and in records. */
  name: string;
  title: string;
  /** What the patterns were checked against. */
  evidence: 'server' | 'log' | 'reported' | 'untested';
  capacity: number;
  /** A match goes on when the last human leaves, so that a match alone holds nothing. */
  playsOnEmpty: boolean;
  /** Bots and settings outlast the players who chose them, so the game is respawned when they have left. */
  keepsChanges: boolean;
  /** Needs a pty. Its output then all arrives as stdout. */
  terminal: boolean;
  /** Reads commands from its standard input. */
  console: boolean;
  /** The first rung of the stop ladder, and the milliseconds it gets. */
  stop: { command?: string; signal: NodeJS.Signals; grace: number };
  /** Defaults in milliseconds; 0 is off. */
  readyTimeout: number;
  adminTimeout: number;
  /** What `init` writes. The command may hold {name}, {port}, {capacity}, {lobby}, {password} and {dir}. */
  init: { command: string[]; port: number; workdir?: string | undefined; notes: string[] };
  /** For a game whose command line lobbyring knows better than its operator. */
  launch?: Launcher;
  /** The streams that its reader looks at. The first is where a saved log is taken to come from. */
  streams: readonly [Stream, ...Stream[]];
  /** A reader for one run. The session may be empty. `memory` is what an earlier reader of the same run saved. */
  reader(context: { session: string }, memory?: Json): LineReader;
}

export interface Launcher {
  /** The session name as the game must get it. Throws a UserError if it cannot be used. */
  session(name: string): string;
  /** The executable, when none is configured. Throws a UserError that says where it looked. */
  find(cwd: string): string;
  /** Appended to the configured command. */
  args(options: { session: string; password: string; records: boolean; bind: string | undefined }): string[];
}

export interface LineReader {
  /** The events of one line, which comes with no line ending. Undefined for a line that the profile does not know. */
  read(stream: Stream, line: string): readonly GameEvent[] | undefined;
  /** Whether the line is noise, to be left out of the logs. */
  omits(stream: Stream, line: string): boolean;
  /** What the reader remembers between lines, such as which slots are bots. */
  save(): Json;
}
