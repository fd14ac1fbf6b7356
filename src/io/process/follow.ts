import { closeSync, openSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { orNothing } from '../../base/errors.ts';
import { tryLock } from './libc.ts';
import { makeFifo, NAMES, OUR_END, ourEnds, type Pipes } from './pipes.ts';
import { allProcesses, readLink } from './proc.ts';

// A game outlives its supervisor, and meanwhile its state directory may be copied, moved or removed. The game's own
// descriptors show where its pipes really are.

const FIFO = /\/\.run\/(stdin|stdout|stderr)( \(deleted\))?$/;

function isSameInode(a: string, b: string): boolean {
  const [one, other] = [a, b].map((path) => orNothing(() => statSync(path)));
  return one !== undefined && one.dev === other?.dev && one.ino === other.ino;
}

/** By name, the way through /proc to each of a game's FIFOs. */
function heldFifos(pids: Iterable<number>): Map<string, { path: string; deleted: boolean }> {
  const held = new Map<string, { path: string; deleted: boolean }>();
  for (const member of pids) {
    for (const fd of orNothing(() => readdirSync(`/proc/${member}/fd`)) ?? []) {
      const path = `/proc/${member}/fd/${fd}`;
      const [, name, deleted] = FIFO.exec(readLink(member, `fd/${fd}`)) ?? [];
      // A game may have made a FIFO anew, as DDNet does with its console.
      if (name && (held.get(name)?.deleted ?? true)) held.set(name, { path, deleted: deleted !== undefined });
    }
  }
  return held;
}

/** A shell gives no input to a game that it starts in the background, and may then end. */
export function haveNoConsole(pids: readonly number[]): boolean {
  return pids.every((pid) => readLink(pid, 'fd/0') === '/dev/null') && !heldFifos(pids).has('stdin');
}

/**
 * Opens a running game's pipes, unless they belong to another directory than `dir`, or to another supervisor.
 * `isHome` is whether the game was last supervised from this very directory, if that is known.
 */
export function followPipes(
  dir: string,
  pids: readonly number[],
  console: boolean,
  isHome: boolean | undefined,
): Pipes | undefined {
  const held = heldFifos(pids);
  const isOurs = ([name, { path, deleted }]: [string, { path: string; deleted: boolean }]): boolean =>
    deleted || isSameInode(path, join(dir, name));
  if (!(isHome || (held.size > 0 ? [...held].every(isOurs) : isHome === undefined))) return undefined;
  const open = (name: (typeof NAMES)[number]): number =>
    orNothing(() => openSync(held.get(name)?.path ?? join(dir, name), OUR_END)) ?? makeFifo(dir, name);
  const stdout = open('stdout');
  if (!tryLock(stdout)) {
    closeSync(stdout);
    return undefined;
  }
  const pipes = ourEnds(dir, console, (name) => (name === 'stdout' ? stdout : open(name)));
  if (pipes.console === undefined || isSameInode(`/proc/self/fd/${pipes.console}`, join(dir, 'stdin'))) return pipes;
  // `send` knows only this directory.
  return { ...pipes, typed: makeFifo(dir, 'stdin') };
}

/** All lobbies of a process start at once, and share one look at where every process prints. */
let outputs: { pid: number; path: string; target: string }[] | undefined;

/** A process that prints to the FIFOs of `dir`, even if they have been removed. */
export function findWriter(dir: string): number | undefined {
  if (!outputs) setImmediate(() => (outputs = undefined));
  outputs ??= allProcesses()
    .flatMap((pid) => [1, 2].map((fd) => ({ pid, path: `/proc/${pid}/fd/${fd}`, target: readLink(pid, `fd/${fd}`) })))
    .filter(({ target }) => FIFO.test(target));
  return outputs.find(({ path, target }) =>
    NAMES.some((name) => target === `${join(dir, name)} (deleted)` || isSameInode(path, join(dir, name))),
  )?.pid;
}
