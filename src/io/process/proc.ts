import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { orNothing } from '../../base/errors.ts';

export interface ProcessFacts {
  name: string;
  zombie: boolean;
  /** It runs, or waits for a disk. */
  working: boolean;
  paused: boolean;
  parent: number;
  group: number;
  session: number;
  /** CPU time, with that of the children that it has reaped. */
  ticks: number;
  /** Clock ticks from boot. */
  started: number;
  /** Of a zombie, as `wait` would give it. */
  waitStatus: number;
}

/** Empty if the process has gone, or is hidden from us. */
export function readProc(path: string): string {
  return orNothing(() => readFileSync(`/proc/${path}`, 'utf8')) ?? '';
}

/** Where one of a process's links leads, such as `exe` or `fd/0`. Empty in the same cases. */
export function readLink(pid: number, name: string): string {
  return orNothing(() => readlinkSync(`/proc/${pid}/${name}`)) ?? '';
}

export function processFacts(pid: number): ProcessFacts | undefined {
  const stat = readProc(`${pid}/stat`);
  if (!stat) return undefined;
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  // Numbered as in proc(5).
  const field = (number: number): number => Number(fields[number - 3]);
  return {
    name: stat.slice(stat.indexOf('(') + 1, stat.lastIndexOf(')')),
    // A process whose first thread has exited shows as a zombie while its other threads run on.
    zombie: fields[0] === 'Z' && field(20) === 1,
    working: fields[0] === 'R' || fields[0] === 'D',
    paused: fields[0] === 'T',
    parent: field(4),
    group: field(5),
    session: field(6),
    ticks: field(14) + field(15) + field(16) + field(17),
    started: field(22),
    waitStatus: field(52),
  };
}

/** A process and its descendants. */
export function processTree(pid: number): Set<number> {
  const tree = new Set([pid]);
  for (const parent of tree) {
    for (const thread of orNothing(() => readdirSync(`/proc/${parent}/task`)) ?? []) {
      for (const child of readProc(`${parent}/task/${thread}/children`).match(/\d+/g) ?? []) tree.add(Number(child));
    }
  }
  return tree;
}

/** A game's process and its descendants, with the script that leads its session and all that the script runs. */
export function kinOf(pid: number): Set<number> {
  return new Set([...processTree(pid), ...processTree(processFacts(pid)?.session || pid)]);
}

/** A process's parent, the parent of that, and so on for as long as they are `among` these. */
export function ancestorsOf(pid: number, among: readonly number[]): number[] {
  const parent = processFacts(pid)?.parent;
  return parent !== undefined && among.includes(parent) ? [parent, ...ancestorsOf(parent, among)] : [];
}

/** Bytes that a process, and the children that it has reaped, have written to disks. Pipes and sockets are none. */
export const bytesWritten = (pid: number): number =>
  Number(/^write_bytes: (\d+)/m.exec(readProc(`${pid}/io`))?.[1] ?? 0);

/** One of its threads waits for a disk, as it does in `fsync`. */
export function waitsForDisk(pid: number): boolean {
  const threads = orNothing(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  return threads.some((thread) => /\) D [^)]*$/.test(readProc(`${pid}/task/${thread}/stat`)));
}

export const commandOf = (pid: number): string[] => readProc(`${pid}/cmdline`).split('\0').slice(0, -1);

export function allProcesses(): number[] {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0);
}
