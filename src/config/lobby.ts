import type { Game } from '../games/game.ts';

/** The settings that are also flags, variables and files in the flag directory. Durations are milliseconds. */
export interface Flags {
  session: string;
  password: string;
  /** The program and its arguments. Empty means that the game's launcher finds it. */
  exe: string[];
  flagdir: string;
  specdir: string;
  statdir: string;
  logdir: string;
  pidfile: string[];
  listen: string[];
  maxfails: number;
  minuptime: number;
  /** Undefined leaves the choice to the game, the lobby's password and its place in a ring. */
  admintimeout: number | undefined;
  timeout: number;
  readytimeout: number | undefined;
  debug: boolean;
}

/** All that is needed to supervise one lobby. Paths are absolute, and an empty one is off. */
export interface LobbyConfig extends Flags {
  game: Game;
  capacity: number;
  cwd: string;
  env: Record<string, string>;
  draintimeout: number;
  /** Runs before each start of the game. Empty for none. */
  prepare: string[];
  preparetimeout: number;
  /** Percent of one core for an idle game. */
  idlecpu: number | undefined;
  /** Bytes at which a log rotates, and bytes that a lobby's logs may take in all. */
  logsize: number;
  logcap: number;
  /** Set for a member of a ring. */
  ring?: RingPlace;
}

export interface RingPlace {
  id: number;
  /** Holds `flag`, `spec`, `stat` and `log`. */
  dir: string;
  port: number | undefined;
  brake: number;
  /** The empty timeout while it has `flag/up`. */
  holdertimeout: number;
}

export type MemberConfig = LobbyConfig & { ring: RingPlace };
