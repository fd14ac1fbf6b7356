import { closeSync, constants, openSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { isatty } from 'node:tty';
import koffi from 'koffi';
import type { HostConfig } from '../config/host.ts';
import { orNothing } from '../errors.ts';
import { stderr, stdout } from '../process/outlet.ts';
import { logToFile, redirect } from './log-file.ts';
import { say } from './signals.ts';

/** A shell or a terminal window may send its SIGHUP just before it closes the terminal. */
const BEFORE = 1500;
/** The shell passes one on as it ends, and the kernel then sends another. */
const AFTER = 3000;

/** Fails once the terminal has been hung up, or the shell that it belonged to has ended. */
const openTerminal = (): number | undefined =>
  orNothing(() => openSync('/dev/tty', constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY));

/**
 * Lets this process outlive its terminal, and log to a file from then on. Gives a test of whether a SIGHUP came from
 * the terminal's closing, and not from `kill`. Node hides who sent a signal, and undoes what `nohup` has set.
 */
export function outliveTerminal(host: HostConfig): () => Promise<boolean> {
  // As in `up | tee`, where the reader ends with the terminal.
  stdout.onGone = () => logToFile(host, [1]);
  stderr.onGone = () => logToFile(host, [2]);
  const terminal = openTerminal();
  if (terminal === undefined) return async () => false;
  const [readsIt, writesIt] = [isatty(0), ([1, 2] as const).filter(isatty)];
  let goneAt: number | undefined;
  const gone = (): void => {
    if (goneAt !== undefined) return;
    goneAt = performance.now();
    watch.close();
    // At its exit Node resets the terminal that it started on, and aborts if it cannot.
    if (readsIt) redirect(openSync('/dev/null', 'r'), 0);
    if (writesIt.length > 0) logToFile(host, writesIt);
    say('the terminal has closed, and the games run on; "lobbyring quit" ends them');
  };
  const look = (): void => {
    const again = openTerminal();
    if (again === undefined) gone();
    else closeSync(again);
  };
  const watch = koffi.node.poll(terminal, { disconnect: true }, () => void setImmediate(gone));
  watch.unref();
  return async () => {
    look();
    if (goneAt !== undefined) return performance.now() - goneAt < AFTER;
    await setTimeout(BEFORE);
    look();
    return goneAt !== undefined;
  };
}
