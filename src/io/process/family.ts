import { closeSync, fstatSync, statSync } from 'node:fs';
import { constants } from 'node:os';
import { SECOND } from '../../base/text/duration.ts';
import { openProcess, waitStatusOf, whenReadable } from './libc.ts';
import { allProcesses, processFacts, readLink, readProc } from './proc.ts';

/** Every process that a run starts inherits this variable, so that one which leaves the session can still be found. */
export const RUN_VARIABLE = 'LOBBYRING_RUN';

/** Tells a process from a later one with the same pid. */
export interface Identity {
  pid: number;
  /** Clock ticks from boot. */
  started: number;
  boot: string;
}

const SIGNALS = Object.keys(constants.signals) as NodeJS.Signals[];

const bootId = (): string => readProc('sys/kernel/random/boot_id').trim();

export function identify(pid: number): Identity {
  return { pid, started: processFacts(pid)?.started ?? 0, boot: bootId() };
}

export function isRunning({ pid, started, boot }: Identity): boolean {
  const entry = processFacts(pid);
  return entry !== undefined && !entry.zombie && entry.started === started && boot === bootId();
}

/** Calls back once, and never at once, when a process has ended, with the signal that ended it if that can be known. Gives the way to stop waiting. */
export function whenEnded(identity: Identity, callback: (signal: NodeJS.Signals | undefined) => void): () => void {
  const fd = openProcess(identity.pid);
  const check = (): void => {
    if (isRunning(identity)) return;
    const left = processFacts(identity.pid);
    const status =
      left?.started === identity.started ? left.waitStatus : fd !== undefined && runs ? waitStatusOf(fd) : undefined;
    stop();
    callback(SIGNALS.find((name) => constants.signals[name] === ((status ?? 0) & 0x7f)));
  };
  // With no descriptor it has ended, or the kernel is older than 5.3.
  const runs = isRunning(identity);
  const watch = fd !== undefined && runs ? whenReadable(fd, check) : undefined;
  const timer = watch ? undefined : setInterval(check, runs ? SECOND : 0);
  let waiting = true;
  const stop = (): void => {
    clearInterval(timer);
    watch?.close();
    if (waiting && fd !== undefined) closeSync(fd);
    waiting = false;
  };
  return stop;
}

/** How to know the processes of one run. */
export interface Family {
  token: string;
  /** Its first process, if that pid cannot have been reused since. */
  leader?: Identity;
  /** Our own descriptor of the FIFO that is its standard output. */
  output?: number;
  /** What copies its terminal's output to that FIFO. It is no member: it is neither signalled nor paused. */
  relay?: Identity;
}

export function tokenOf(pid: number): string | undefined {
  return new RegExp(`(?:^|\0)${RUN_VARIABLE}=([^\0]+)`).exec(readProc(`${pid}/environ`))?.[1];
}

/** By inode too: a game in another mount namespace may have another FIFO at the same path. */
function writesTo(pid: number, fifo: number): boolean {
  if (!readLink(pid, 'fd/1').includes('/stdout')) return false;
  try {
    const [theirs, ours] = [statSync(`/proc/${pid}/fd/1`), fstatSync(fifo)];
    return theirs.dev === ours.dev && theirs.ino === ours.ino;
  } catch {
    return false;
  }
}

/** The oldest comes first. */
export function members({ token, leader, output, relay }: Family): number[] {
  const belongs = (pid: number): boolean => {
    const entry = processFacts(pid);
    if (!entry || entry.zombie || pid === process.pid || entry.started < (leader?.started ?? 0)) return false;
    if (pid === relay?.pid && entry.started === relay.started) return false;
    if (entry.session === leader?.pid) return true;
    if (output !== undefined && writesTo(pid, output)) return true;
    return tokenOf(pid) === token;
  };
  const started = (pid: number): number => processFacts(pid)?.started ?? 0;
  return allProcesses()
    .filter(belongs)
    .sort((a, b) => started(a) - started(b));
}

/** A negative pid is a process group. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

export function signalFamily(family: Family, signal: NodeJS.Signals): void {
  for (const pid of members(family)) signalProcess(pid, signal);
}
