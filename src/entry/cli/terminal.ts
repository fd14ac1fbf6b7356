import { closeSync, constants, fstatSync, openSync } from 'node:fs';
import { isatty } from 'node:tty';
import { orNothing } from '../../base/errors.ts';
import { whenDisconnected } from '../../io/process/libc.ts';
import { openAgain, stderr, stdout } from '../../io/process/outlet.ts';
import type { HostConfig } from '../../setup/config/host.ts';
import { logToFile, redirect } from './log-file.ts';
import { say } from './say.ts';

const CLOSED = 'the terminal has closed, and the games run on; "lobbyring quit" ends them';

/** Fails once the terminal has been hung up, or the shell that it belonged to has ended. */
const openTerminal = (): number | undefined =>
  orNothing(() => openSync('/dev/tty', constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY));

/** Lets this process outlive its terminal, and log to a file from then on. */
export function outliveTerminal(host: HostConfig): void {
  // As in `up | tee`, where the reader ends with the terminal.
  stdout.onGone = () => logToFile(host, [1]);
  stderr.onGone = () => logToFile(host, [2]);
  const terminal = openTerminal();
  if (terminal === undefined) return;
  const [readsIt, writesIt] = [isatty(0), ([1, 2] as const).filter(isatty)];
  // Opened now, since a named pipe cannot be once its reader has gone.
  const pipe = fstatSync(2).isFIFO() ? openAgain(2) : undefined;
  let isGone = false;
  const gone = (): void => {
    if (isGone) return;
    isGone = true;
    // At its exit Node resets the terminal that it started on, and aborts if it cannot.
    if (readsIt) redirect(openSync('/dev/null', 'r'), 0);
    if (writesIt.length > 0) logToFile(host, writesIt);
    say(CLOSED);
    // A pipe's reader may outlive the terminal by only a moment, and take that line with it.
    if (pipe === undefined || !fstatSync(2).isFIFO()) return;
    whenDisconnected(pipe, () => {
      logToFile(host, [2]);
      say(CLOSED);
    });
  };
  whenDisconnected(terminal, gone);
  // The end of the shell that the terminal belonged to shows only by this signal.
  process.on('SIGHUP', () => {
    const again = openTerminal();
    if (again === undefined) gone();
    else closeSync(again);
  });
}
