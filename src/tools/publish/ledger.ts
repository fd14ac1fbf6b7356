import {
  closeSync,
  constants,
  fchownSync,
  lchownSync,
  openSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import * as v from 'valibot';
import { makeDirectory } from '../../base/directories.ts';
import { unlessMissing } from '../../base/errors.ts';
import { replaceFile } from '../../base/files.ts';
import { SYNC_PROBLEM_FILE } from '../../io/control/problems.ts';
import { tryLock } from '../../io/process/libc.ts';
import { isDiskFull } from './failure.ts';

const { O_APPEND, O_CREAT, O_NOFOLLOW, O_RDWR } = constants;
/** The number is the format's version. */
const MARKS = 'published-1';

const markSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ name: v.string(), stamp: v.string(), bucket: v.string(), key: v.string() }),
);

/** One version of one file has reached a bucket. */
export type Mark = v.InferOutput<typeof markSchema>;

/**
 * What a log directory has published, as lines in `.sync/`, where a watch on the directory does not see them.
 * An open ledger holds the directory's lock. Losing one costs a look at each object, and nothing else.
 */
export class Ledger {
  readonly #logdir: string;
  readonly #lock: number;
  readonly #marks = new Map<string, Mark>();
  #file: number | undefined;

  /** Waits for any other sync of this directory. */
  static async open(logdir: string, signal?: AbortSignal): Promise<Ledger> {
    makeDirectory(join(logdir, '.sync'));
    if (process.getuid?.() === 0) {
      const { uid, gid } = statSync(logdir);
      lchownSync(join(logdir, '.sync'), uid, gid);
    }
    const ledger = new Ledger(logdir);
    try {
      while (!tryLock(ledger.#lock)) await setTimeout(100, undefined, { signal });
      return ledger;
    } catch (error) {
      ledger.close();
      throw error;
    }
  }

  private constructor(logdir: string) {
    this.#logdir = logdir;
    this.#lock = openOwn(logdir, 'lock', 0);
  }

  /** Reads the marks of the files that are still there. */
  load(names: ReadonlySet<string>): void {
    const path = join(this.#logdir, '.sync', MARKS);
    const lines = (unlessMissing(() => readFileSync(path, 'utf8')) ?? '').split('\n');
    for (const line of lines) {
      const mark = v.safeParse(markSchema, line);
      if (mark.success && names.has(mark.output.name)) this.#marks.set(mark.output.name, mark.output);
    }
    // Drops a line that a crash tore, and in time the lines of deleted logs.
    if (lines.at(-1) !== '' || lines.length > this.#marks.size + 1000) {
      replace(this.#logdir, path, [...this.#marks.values()].map((mark) => `${JSON.stringify(mark)}\n`).join(''));
    }
  }

  find(name: string, bucket: string): Mark | undefined {
    const mark = this.#marks.get(name);
    return mark?.bucket === bucket ? mark : undefined;
  }

  add(mark: Mark): void {
    try {
      this.#file ??= openOwn(this.#logdir, MARKS, O_APPEND);
      writeFileSync(this.#file, `${JSON.stringify(mark)}\n`);
    } catch (error) {
      // A full disk is when publishing matters most. The next pass finds the object in its bucket.
      if (!isDiskFull(error)) throw error;
    }
  }

  /** For `status`. Only a change is written, because each write wakes whatever watches the directory. */
  report(problem: string | undefined): void {
    const path = join(this.#logdir, SYNC_PROBLEM_FILE);
    const text = problem === undefined ? undefined : `${problem}\n`;
    if (text === unlessMissing(() => readFileSync(path, 'utf8'))) return;
    if (text === undefined) rmSync(path, { force: true });
    else replace(this.#logdir, path, text);
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    closeSync(this.#lock);
  }
}

/** A sync that root runs by hand must leave files that the service's own user can write. */
function openOwn(logdir: string, name: string, flags: number): number {
  const fd = openSync(join(logdir, '.sync', name), O_RDWR | O_CREAT | O_NOFOLLOW | flags, 0o644);
  if (process.getuid?.() === 0) {
    const { uid, gid } = statSync(logdir);
    if (uid !== 0) fchownSync(fd, uid, gid);
  }
  return fd;
}

function replace(logdir: string, path: string, text: string): void {
  const owner = process.getuid?.() === 0 ? statSync(logdir) : undefined;
  replaceFile(path, text, { owner, staged: join(logdir, '.sync', 'staged') });
}
