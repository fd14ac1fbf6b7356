import { chmodSync, closeSync, constants, fchmodSync, openSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import * as v from 'valibot';
import { describeError, orNothing, UserError } from '../../base/errors.ts';
import { SECOND } from '../../base/text/duration.ts';
import { KB } from '../../base/text/size.ts';
import type { Answer, Envelope, Line, LobbyRequest, ProcessRequest, SupervisorRequest } from './requests.ts';
import { requestSchema, socketIn } from './requests.ts';

const LONGEST_REQUEST = 32 * KB;
const REQUEST_WITHIN = 10 * SECOND;
const MOST_ASKERS = 128;

type Handler<R> = (request: R, line: Line) => Promise<Answer>;

let forProcess: Handler<ProcessRequest> = () =>
  Promise.reject(new UserError('another program runs it, with lobbyring as a library'));

/** Like signals, these requests have one handler in a process. */
export function onProcessRequest(handler: Handler<ProcessRequest>): void {
  forProcess = handler;
}

/** Answers requests in a run directory whose lock the caller has. It keeps no process alive, and has no timer. */
export function listenForRequests(
  runDir: string,
  forLobby: Handler<LobbyRequest>,
  onFault: (error: unknown) => void,
): { close(): void } {
  const directory = openSync(runDir, constants.O_RDONLY | constants.O_DIRECTORY);
  const path = socketIn(directory);
  const handle: Handler<SupervisorRequest> = (request, line) =>
    request.type === 'reload' || request.type === 'quit' || request.type === 'detach'
      ? forProcess(request, line)
      : forLobby(request, line);
  const server = createServer({ allowHalfOpen: true }, (socket) => serve(socket, handle)).on('error', onFault);
  server.maxConnections = MOST_ASKERS;
  try {
    // A copy or a restore may have opened it up.
    fchmodSync(directory, 0o700);
    rmSync(path, { force: true });
    server.listen({ path, exclusive: true }).unref();
    if (server.listening) chmodSync(path, 0o600);
  } catch (error) {
    onFault(error);
  }
  return {
    close() {
      // Closing removes the socket, by way of the directory's descriptor.
      server.close();
      closeSync(directory);
    },
  };
}

function serve(socket: Socket, handle: Handler<SupervisorRequest>): void {
  const reply = (message: Envelope): void =>
    void (socket.writable && socket.end(`${JSON.stringify(message)}\n`, () => socket.destroy()));
  const hangUp = (): void => void socket.destroy();
  const late = setTimeout(hangUp, REQUEST_WITHIN).unref();
  const line = new AbortController();
  socket.on('close', () => line.abort());
  const keepOpen = (): void => {
    if (line.signal.aborted) return void socket.destroy();
    line.signal.addEventListener('abort', () => reply({ value: false }));
    socket.off('end', hangUp).on('end', () => line.signal.aborted || reply({ value: true }));
    socket.write(`${JSON.stringify({ value: true })}\n`);
  };
  let text = '';
  const read = (more: string): void => {
    text += more;
    const end = text.indexOf('\n');
    if (end < 0 && text.length <= LONGEST_REQUEST) return;
    clearTimeout(late);
    socket.off('data', read);
    const request = orNothing(() => v.parse(requestSchema, JSON.parse(text.slice(0, Math.min(end, LONGEST_REQUEST)))));
    if (end < 0 || !request)
      reply({
        refusal:
          'the lobbyring that runs it is of another release, and does not know this request; upgrade the older one',
      });
    else {
      // A save may wait long for its turn, and is not made for an asker who has gone.
      if (request.type === 'save') socket.on('end', hangUp);
      handle(request, line).then(
        (value) => (request.type === 'save' && value === true ? keepOpen() : reply({ value })),
        (error: unknown) => reply({ refusal: describeError(error) }),
      );
    }
  };
  socket.unref().setEncoding('utf8').on('data', read);
  socket.on('error', hangUp);
}
