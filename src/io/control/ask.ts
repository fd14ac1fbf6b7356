import { closeSync, constants, openSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { describeError, errorCode, orNothing, UserError } from '../../base/errors.ts';
import { SECOND } from '../../base/text/duration.ts';
import { asOwnerOf } from '../process/owner.ts';
import { RUN_DIR } from '../process/pipes.ts';
import type { Answers, Envelope, SupervisorRequest } from './requests.ts';
import { socketIn } from './requests.ts';

const PATIENCE = 60 * SECOND;
const NOT_LISTENING = ['ENOENT', 'ENOTDIR', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE'];

function dial(statdir: string): Socket {
  const directory = openSync(join(statdir, RUN_DIR), constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    return asOwnerOf(statdir, () => connect(socketIn(directory)));
  } finally {
    closeSync(directory);
  }
}

async function* linesOf(socket: Socket): AsyncGenerator<string> {
  let rest = '';
  for await (const text of socket.setEncoding('utf8')) {
    const lines = (rest + text).split('\n');
    rest = lines.pop() ?? '';
    yield* lines;
  }
}

/** Sends a request, and gives the way to read each answer. That gives undefined if none listens, or it has ended. */
function open<R extends SupervisorRequest>(statdir: string, request: R, patience: number) {
  let socket: Socket | undefined;
  let lines: AsyncIterator<string> | undefined;
  const next = async (): Promise<Answers[R['type']] | undefined> => {
    let said: string | undefined;
    try {
      socket ??= dial(statdir).on('timeout', () =>
        socket?.destroy(new UserError('the lobbyring that runs it does not answer; is it paused?')),
      );
      if (!lines) socket.write(`${JSON.stringify(request)}\n`);
      lines ??= linesOf(socket);
      socket.setTimeout(patience);
      said = (await lines.next()).value;
      socket.setTimeout(0);
    } catch (error) {
      const code = errorCode(error) ?? '';
      if (NOT_LISTENING.includes(code)) return undefined;
      if (code === 'EACCES') throw new UserError('only the account that runs it, and root, may do that; use sudo');
      throw error instanceof UserError
        ? error
        : new UserError(`the lobbyring that runs it cannot be reached: ${describeError(error)}`);
    }
    const reply: Envelope<Answers[R['type']]> | undefined = orNothing(() => JSON.parse(said ?? ''));
    if (reply && 'refusal' in reply) throw new UserError(reply.refusal);
    return reply?.value;
  };
  return { next, end: () => void socket?.end(), close: () => void socket?.destroy() };
}

/** Puts a request to a lobby's supervisor. Undefined if none listens, or it ends first. A refusal is a UserError. */
export function askSupervisor<R extends SupervisorRequest>(
  statdir: string,
  request: R,
  patience = PATIENCE,
): Promise<Answers[R['type']] | undefined> {
  const { next, close } = open(statdir, request, patience);
  return next().finally(close);
}

export interface Lease {
  /** True if it has held until now. */
  release(): Promise<boolean>;
}

/**
 * Has a lobby's game save, and keep its world still until the release or the signal. Undefined if it has none.
 * `onLost` is called if the supervisor dies.
 */
export async function leaseWorld(statdir: string, signal: AbortSignal, onLost: () => void): Promise<Lease | undefined> {
  signal.throwIfAborted();
  // The supervisor has its own limit for the save.
  const { next, end, close } = open(statdir, { type: 'save' }, 0);
  signal.addEventListener('abort', close);
  const granted = await next().finally(() => signal.removeEventListener('abort', close));
  if (!granted || signal.aborted) close();
  signal.throwIfAborted();
  if (granted === undefined) onLost();
  if (!granted) return undefined;
  const last = next().catch(() => undefined);
  void last.then((intact) => intact === undefined && onLost());
  signal.addEventListener('abort', end);
  return {
    async release() {
      signal.removeEventListener('abort', end);
      end();
      return (await last.finally(close)) === true && !signal.aborted;
    },
  };
}
