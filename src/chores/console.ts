import { closeSync, constants, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { type MemberConfig, secretsOf } from '../config/lobby.ts';
import { needGame } from '../control/needed.ts';
import { errorCode, UserError } from '../errors.ts';
import { asOwnerOf } from '../process/owner.ts';
import { RUN_DIR, typeAt } from '../process/pipes.ts';
import { processTree } from '../process/proc.ts';
import { LogReader } from '../records/log-reader.ts';
import { readLobbyStatus } from '../status/read.ts';
import { SECOND } from '../text/duration.ts';
import { hideSecrets } from '../text/secrets.ts';
import { gameEndpoint } from '../wire/endpoint.ts';
import { rcon } from '../wire/rcon.ts';
import { boundSockets } from '../wire/sockets.ts';
import { follow } from './follow.ts';

/** What a pipe takes in one piece, and a terminal in one line. */
const LONGEST = 4095;
/** A console does not mark its answers. One is what the game prints from its first line until it pauses. */
const ANSWER = { begins: 2 * SECOND, pause: 400, ends: 5 * SECOND, look: 50 };
const PATIENCE = 10 * SECOND;

export class NoGame extends UserError {}

const hasConsole = ({ game }: MemberConfig): boolean => game.console || game.terminal;

/** Why a lobby's game can be given no commands, if it cannot. */
export function whyNoCommands(lobby: MemberConfig): string | undefined {
  const { game, rconpassword } = lobby;
  if (hasConsole(lobby) || (game.rcon && rconpassword)) return undefined;
  if (game.rcon) return `${game.title} takes commands only by RCON; set rconpassword, and give it to the game too`;
  return `${game.title} has no console on its standard input; if yours does, set console = true in a profile`;
}

export function checkLine(line: string): string {
  if (/[^\P{Cc}\t]/u.test(line)) throw new UserError('the text must be one line, with no control characters');
  const bytes = Buffer.byteLength(line) + 1;
  if (bytes > LONGEST) throw new UserError(`the line has ${bytes} bytes, and the limit is ${LONGEST}`);
  return line;
}

/** Gives a lobby's game one command. What it returns waits for the answer, for those who want it. */
export async function command(lobby: MemberConfig, line: string): Promise<() => Promise<string[]>> {
  const refusal = whyNoCommands(lobby);
  if (refusal) throw new UserError(refusal);
  await thaw(lobby);
  if (!hasConsole(lobby)) {
    const answer = hideSecrets(await byRcon(lobby, line), secretsOf(lobby)).trimEnd();
    return async () => (answer === '' ? [] : answer.split(/\r?\n/));
  }
  const log = new LogReader(lobby.logdir);
  log.read();
  type(lobby, line);
  return () => answerIn(log);
}

async function thaw(lobby: MemberConfig): Promise<void> {
  if (lobby.freeze === 0 && readLobbyStatus(lobby).state !== 'frozen') return;
  if (readLobbyStatus(lobby).pid === null) return;
  // An idle game is asked for too, so that it does not freeze before it has answered.
  asOwnerOf(lobby.statdir, () => needGame(lobby.statdir));
  await follow(lobby, ({ state }) => state !== 'frozen' || undefined, AbortSignal.timeout(PATIENCE)).catch(() => {
    throw new UserError('its game is paused, and was not resumed');
  });
}

function noGame(lobby: MemberConfig): NoGame {
  return new NoGame(readLobbyStatus(lobby).state === 'asleep' ? 'it is asleep, and has no game' : 'it is not running');
}

/** By its path each time, since some games make the FIFO anew. */
function type(lobby: MemberConfig, line: string): void {
  const pipe = join(lobby.statdir, RUN_DIR, 'stdin');
  let fd: number;
  try {
    fd = asOwnerOf(pipe, () => openSync(pipe, constants.O_WRONLY | constants.O_NONBLOCK));
  } catch (error) {
    if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'ENXIO') throw error;
    throw readLobbyStatus(lobby).pid === null ? noGame(lobby) : new UserError("its game's console is not open");
  }
  const typed = typeAt(fd, Buffer.from(`${line}\n`));
  closeSync(fd);
  if (!typed) throw new UserError('its game is not reading its console');
}

function byRcon(lobby: MemberConfig, line: string): Promise<string> {
  const { game, rconpassword } = lobby;
  const { pid, port } = readLobbyStatus(lobby);
  if (pid === null) throw noGame(lobby);
  const endpoint = gameEndpoint(boundSockets(processTree(pid)), port ?? undefined, game);
  if (!endpoint) throw new UserError('its game has not opened its port yet');
  const target = { ...endpoint, port: endpoint.port + (game.rcon?.offset ?? 0) };
  return rcon(target, rconpassword, line, AbortSignal.timeout(PATIENCE));
}

async function answerIn(log: LogReader): Promise<string[]> {
  const began = performance.now();
  let text = '';
  for (let end = began + ANSWER.begins; performance.now() < end; ) {
    await setTimeout(ANSWER.look);
    const more = log.read();
    text += more;
    if (more !== '') end = Math.min(performance.now() + ANSWER.pause, began + ANSWER.ends);
  }
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => line.replace(/^[12]> \S+ /, ''));
}
