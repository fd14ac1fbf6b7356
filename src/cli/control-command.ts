import { type Command, Option } from 'commander';
import type { MemberConfig } from '../config/lobby.ts';
import { findLobby, loadRing } from '../config/ring.ts';
import { giveCommand, type Verb } from '../control/commands.ts';
import { readControls } from '../control/read.ts';
import { UserError } from '../errors.ts';
import { isHeldDown } from '../lobby/controls.ts';
import { asOwnerOf } from '../process/owner.ts';
import { readLobbyStatus } from '../status/read.ts';
import { STATES } from '../status/states.ts';
import { parseDuration } from '../text/duration.ts';
import { plural, quote } from '../text/terminal.ts';
import { formatTime, parseTime } from '../text/time.ts';
import { argument, configOption } from './options.ts';

interface Options {
  config: string;
  all?: true;
  at?: number;
  force?: true;
  auto?: true;
}

function parseWhen(text: string): number | undefined {
  if (text === 'now') return undefined;
  const time = text.startsWith('+') ? Date.now() + parseDuration(text) : parseTime(text);
  if (time === undefined)
    throw new UserError(`${quote(text)} is not a time; write it with its zone, like 2030-01-31T18:00Z, or like +90m`);
  if (time < Date.now() - 2000) throw new UserError(`${formatTime(time)} has passed; leave --at out to act now`);
  return time;
}

/** The arguments and action that `start`, `stop`, `restart` and `down` share. */
export function controlCommand(command: Command, verb: Exclude<Verb, 'auto'>, forceHelp: string): Command {
  return command
    .argument('[lobby...]', 'lobby numbers')
    .option('--all', verb === 'restart' ? 'every running lobby' : 'every lobby')
    .addOption(new Option('--at <time>', 'a time with its zone, or +DURATION from now').argParser(argument(parseWhen)))
    .option('--force', forceHelp)
    .addOption(configOption())
    .action((names: string[], options: Options) => {
      if (names.length > 0 === Boolean(options.all))
        throw new UserError(`name the lobbies to ${verb}, or give --all, but not both`);
      const config = loadRing(options.config);
      const named = options.all ? config.lobbies : names.map((name) => findLobby(config, name));
      const chosen = named.filter((lobby) => verb !== 'restart' || !options.all || isRunning(lobby));
      if (chosen.length === 0) console.log('no lobby is running');
      for (const lobby of chosen)
        console.log(`lobby ${lobby.ring.id}: ${give(lobby, options.auto ? 'auto' : verb, options)}`);
    });
}

function isRunning(lobby: MemberConfig): boolean {
  return STATES[readLobbyStatus(lobby).state].active;
}

function give(lobby: MemberConfig, verb: Verb, { at, force }: Options): string {
  const { players, state } = readLobbyStatus(lobby);
  const now = Date.now();
  asOwnerOf(lobby.specdir, () => giveCommand(lobby, verb, Math.max(at ?? now, now), force ?? false));
  if (verb === 'auto') return 'left to the ring';
  const asked = `${force && verb !== 'start' ? 'forced ' : ''}${verb} ${at === undefined ? 'asked for' : `set for ${formatTime(at)}`}`;
  if (at !== undefined) return asked;
  if (verb === 'restart' && isHeldDown(readControls(lobby), now)) return `${asked}, but it is held down`;
  const waits = verb !== 'start' && players > 0 && (!force || (verb !== 'down' && state === 'match'));
  return waits
    ? `${asked}; it waits for ${force ? 'the match to end' : `${plural(players, 'player')} to leave`}`
    : asked;
}
