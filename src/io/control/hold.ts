import {
  closeSync,
  constants,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  lstatSync,
  openSync,
  rmSync,
  statSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { makeDirectory, syncDirectory } from '../../base/directories.ts';
import { describeError, orNothing } from '../../base/errors.ts';
import { readSmallFile } from '../../base/files.ts';
import { HOLD_REASONS, type Hold } from '../../core/lobby/controls.ts';
import { tryLock } from '../process/libc.ts';
import { asOwnerOf } from '../process/owner.ts';
import { isLockHeld } from './lock.ts';

/**
 * In a spec directory. It holds the lobby while a process has a lock on it. Its first line is its terms. A further
 * line is the exit status of its work, or `cancelled`.
 */
export const HOLD_FILE = 'maintain';

/** In a spec directory: the game was killed as it saved. It holds the lobby as work that was cut short does. */
export const KILLED_FILE = 'killed';

/** The terms are written again in place, within one sector, and without touching the lines that follow. */
const TERMS_SIZE = 255;
const CANCELLED = 'cancelled';

const reason = v.fallback(v.picklist(HOLD_REASONS), 'maintenance');
const termsSchema = v.object({
  why: reason,
  at: v.number(),
  within: v.optional(v.number()),
  /** Every game has ended, and it is too late to cancel. */
  working: v.optional(v.boolean()),
  /** Work that changes files, and has not been seen to end: this hold's, or an earlier one's. */
  unfinished: v.optional(v.object({ why: reason, at: v.number() })),
});
type Terms = v.InferOutput<typeof termsSchema>;

export interface HoldFile extends Terms {
  /** Someone has it, and still needs it. */
  live: boolean;
  status: number | undefined;
  cancelled: boolean;
}

/** A command that exited has had its say. One that a signal ended was cut short, and its children may work on. */
export const wasCutShort = (status: number | undefined): boolean => status === undefined || status > 128;

export function readHoldFile(specdir: string): HoldFile | undefined {
  const path = join(specdir, HOLD_FILE);
  const locked = isLockHeld(path) ?? false;
  const file = readSmallFile(path);
  if (!file) return undefined;
  const [first = '', ...rest] = file.text.split('\n');
  const terms = orNothing(() => v.parse(termsSchema, JSON.parse(first))) ?? { why: 'maintenance', at: file.mtime };
  const exit = rest.find((line) => /^\d+$/.test(line));
  const [status, cancelled] = [exit === undefined ? undefined : Number(exit), rest.includes(CANCELLED)];
  const open = wasCutShort(status);
  const live = locked && open && (terms.working === true || !cancelled);
  return { ...terms, unfinished: open ? terms.unfinished : undefined, live, status, cancelled };
}

function killedIn(specdir: string): Terms['unfinished'] {
  const file = statSync(join(specdir, KILLED_FILE), { throwIfNoEntry: false });
  return file && { why: 'stop', at: Math.floor(file.mtimeMs) };
}

/** The file is empty, so that a full disk takes it. */
export function markKilled(specdir: string): void {
  rmSync(join(specdir, KILLED_FILE), { force: true });
  closeSync(openSync(join(specdir, KILLED_FILE), 'wx'));
  syncDirectory(specdir);
}

export function holdOn(specdir: string, problems: string[]): Hold | null {
  try {
    const file = specdir ? readHoldFile(specdir) : undefined;
    if (file?.live) return { why: file.why, at: file.at, within: file.within };
    const unfinished = file?.unfinished ?? (specdir ? killedIn(specdir) : undefined);
    return unfinished ? { ...unfinished, cutShort: true } : null;
  } catch (error) {
    problems.push(`spec/${HOLD_FILE} is rejected: ${describeError(error)}`);
    return null;
  }
}

/** Withdraws a hold whose work has not begun, or ends one that was cut short. Gives what it has ended. */
export function cancelHold(specdir: string): Hold | null {
  const hold = holdOn(specdir, []);
  if (hold?.cutShort) {
    for (const file of [HOLD_FILE, KILLED_FILE]) rmSync(join(specdir, file), { force: true });
    return hold;
  }
  if (!hold || readHoldFile(specdir)?.working) return null;
  // Each side writes before it reads, so of this and `begin` at least one sees the other.
  const flag = constants.O_WRONLY | constants.O_APPEND | constants.O_NOFOLLOW;
  const fd = openSync(join(specdir, HOLD_FILE), flag);
  try {
    writeSync(fd, `${CANCELLED}\n`);
  } finally {
    closeSync(fd);
  }
  return readHoldFile(specdir)?.working ? null : hold;
}

/** The lock on one lobby's hold file. A process that inherits `fd` has it too. */
export class HoldLock {
  readonly fd: number;
  readonly #specdir: string;
  #terms: Terms;

  /** Undefined if another has it. */
  static take(specdir: string, { why, at, within }: Hold): HoldLock | undefined {
    const lock = new HoldLock(specdir, { why, at, within });
    if (!tryLock(lock.fd) || !lock.#inPlace) {
      lock.letGo();
      return undefined;
    }
    try {
      lock.#terms.unfinished = readHoldFile(specdir)?.unfinished;
      // The last work's exit status goes first, lest it be taken for this one's.
      if (!lock.#terms.unfinished) ftruncateSync(lock.fd);
      lock.#write({});
      ftruncateSync(lock.fd, TERMS_SIZE + 1);
      return lock;
    } catch (error) {
      lock.release(false);
      throw error;
    }
  }

  private constructor(specdir: string, terms: Terms) {
    this.#specdir = specdir;
    this.#terms = terms;
    this.fd = asOwnerOf(specdir, () => {
      makeDirectory(specdir);
      return openSync(join(specdir, HOLD_FILE), constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW, 0o644);
    });
  }

  /** Earlier work that was cut short. */
  get unfinished(): Terms['unfinished'] {
    return this.#terms.unfinished ?? killedIn(this.#specdir);
  }

  get withdrawn(): boolean {
    return !this.#inPlace || readHoldFile(this.#specdir)?.cancelled === true;
  }

  /** From now on it cannot be cancelled. False if it has been. */
  begin(): boolean {
    this.#write({ working: true });
    return !this.withdrawn;
  }

  /** From now on the lobby stays stopped until the work is known to have ended, even through a power cut. */
  beginChanges(): void {
    const { why, at } = this.#terms;
    this.#write({ unfinished: { why, at } });
    fsyncSync(this.fd);
    syncDirectory(this.#specdir);
  }

  /** Hands the lobby back, unless its files may be half written. `whole` says that they are known not to be. */
  release(whole: boolean): void {
    if (whole)
      orNothing(() => asOwnerOf(this.#specdir, () => rmSync(join(this.#specdir, KILLED_FILE), { force: true })));
    const done = whole || !this.#terms.unfinished;
    if (done && this.#inPlace) orNothing(() => asOwnerOf(this.#specdir, () => rmSync(join(this.#specdir, HOLD_FILE))));
    this.letGo();
  }

  /** Leaves it to those who have inherited the lock. */
  letGo(): void {
    closeSync(this.fd);
  }

  get #inPlace(): boolean {
    return orNothing(() => lstatSync(join(this.#specdir, HOLD_FILE)).ino) === fstatSync(this.fd).ino;
  }

  #write(change: Partial<Terms>): void {
    const terms = { ...this.#terms, ...change };
    writeSync(this.fd, `${JSON.stringify(terms).padEnd(TERMS_SIZE)}\n`, 0);
    this.#terms = terms;
  }
}
