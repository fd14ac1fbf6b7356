import { resolve } from 'node:path';
import { UserError } from '../errors.ts';
import { parseDuration } from '../text/duration.ts';
import { quote } from '../text/terminal.ts';
import { parseListen } from './listen.ts';
import type { Flags } from './lobby.ts';

export type FlagName = keyof Flags;

interface Flag<T> {
  kind: 'text' | 'duration' | 'json';
  /** The argument's name in `--help`. */
  shows: string;
  help: string;
  parse(text: string): T;
}

export function parseCount(text: string): number {
  if (!/^\d{1,9}$/.test(text.trim())) throw new UserError(`${quote(text)} is not a whole number, such as 3`);
  return Number(text);
}

/** The spellings that Go takes. */
export function parseBoolean(text: string): boolean {
  if (/^(1|t|true)$/i.test(text.trim())) return true;
  if (/^(0|f|false)$/i.test(text.trim())) return false;
  throw new UserError(`${quote(text)} is neither true nor false`);
}

export const parseList = (text: string): string[] => (text === '' ? [] : text.split(','));

function parseAddresses(text: string): string[] {
  const addresses = parseList(text).map((address) => address.trim());
  parseListen(addresses);
  return addresses;
}

function parsePidfiles(text: string): string[] {
  const entries = parseList(text);
  if (entries.length > 3)
    throw new UserError(`${quote(text)} has ${entries.length} entries; write main, or main,busy,idle`);
  return entries;
}

const text = <T>(shows: string, help: string, parse: (text: string) => T): Flag<T> => ({
  kind: 'text',
  shows,
  help,
  parse,
});
const dir = (help: string): Flag<string> => text('dir', help, (path) => path && resolve(path));
const duration = (help: string): Flag<number> => ({ kind: 'duration', shows: 'duration', help, parse: parseDuration });

/** The settings that are at once a flag, a SNAPGS_LOBBY_ variable and a file in the flag directory. */
export const FLAGS: { [Name in FlagName]: Flag<NonNullable<Flags[Name]>> } = {
  session: text('name', "the lobby's name", String),
  password: text('text', "the lobby's password", String),
  exe: text('program,arg...', 'the game and its arguments, separated by commas', parseList),
  flagdir: dir('files here override flags from the next game start'),
  specdir: dir('control files are read from here'),
  statdir: dir('stat files are written here'),
  logdir: dir('logs and match records are written here'),
  pidfile: text('main[,busy,idle]', 'files, or cgroup: entries, that get the pids', parsePidfiles),
  listen: text('local[,public,accelerator]', 'addresses, each ip:port', parseAddresses),
  maxfails: {
    kind: 'json',
    shows: 'count',
    help: 'failures in a row before giving up; 0 runs the game once (default: 3)',
    parse: parseCount,
  },
  minuptime: duration('time empty before a stop applies (default: 5m)'),
  admintimeout: duration('respawn if players start no match (default: 15m for Snapshot VR, otherwise off)'),
  timeout: duration('respawn if nobody joins (default: 15h)'),
  readytimeout: duration("fail if no ready line comes (default: 3m, or the profile's)"),
  debug: { kind: 'json', shows: '', help: 'also keep raw stdout in Player.log', parse: parseBoolean },
};

export function isFlagName(name: string): name is FlagName {
  return Object.hasOwn(FLAGS, name);
}

export const FLAG_NAMES: FlagName[] = Object.keys(FLAGS).filter(isFlagName);
