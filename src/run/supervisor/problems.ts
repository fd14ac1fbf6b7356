import { closeSync, constants, ftruncateSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { describeError } from '../../base/errors.ts';
import { writeAt } from '../../base/files.ts';
import { PROBLEMS_FILE } from '../../io/control/problems.ts';

const RESERVED = 4096;
/** Nothing announces that a disk has room again, or that a port is free, so these are tried again after a while. */
const RETRIED: readonly Source[] = ['journal', 'stats', 'wake', 'requests', 'fault'];
const RETRY = 2000;

export type Source =
  | 'files'
  | 'launch'
  | 'records'
  | 'journal'
  | 'logs'
  | 'stats'
  | 'long line'
  | 'cpu'
  | 'visits'
  | 'port'
  | 'query'
  | 'wake'
  | 'freeze'
  | 'requests'
  | 'fault';

/** What is wrong with one lobby now. Each is said once in the log, and stands in `status` until it is over. */
export class Problems {
  readonly #bySource = new Map<Source, readonly string[]>();
  readonly #say: (message: string) => void;
  readonly #retry: () => void;
  #statdir = '';
  #timer: NodeJS.Timeout | undefined;

  /** `say` must not throw. */
  constructor(say: (message: string) => void, retry: () => void) {
    this.#say = say;
    this.#retry = retry;
  }

  get all(): string[] {
    return [...this.#bySource.values()].flat();
  }

  has(...sources: Source[]): boolean {
    return sources.some((source) => this.#bySource.get(source)?.length);
  }

  set(source: Source, ...found: (string | undefined)[]): void {
    const messages = found.filter((message) => message !== undefined);
    if (messages.length > 0 && RETRIED.includes(source)) {
      this.#timer ??= setTimeout(() => {
        this.#timer = undefined;
        this.#retry();
      }, RETRY).unref();
    }
    const earlier = this.#bySource.get(source) ?? [];
    const fresh = messages.filter((message) => !earlier.includes(message));
    if (fresh.length === 0 && messages.length === earlier.length) return;
    this.#bySource.set(source, messages);
    this.keepIn(this.#statdir);
    for (const message of fresh) this.#say(message);
  }

  /** A bug of ours. The log gets its stack too. */
  fault(error: unknown): void {
    const message = `unexpected fault: ${describeError(error)}`;
    const known = this.all.includes(message);
    this.set('fault', message);
    const stack = error instanceof Error && !known ? (error.stack?.split('\n').slice(1) ?? []) : [];
    for (const line of stack) this.#say(line);
  }

  /** Never throws: a bug must not cut short what its caller is doing, nor end the process that hosts other lobbies. */
  contain(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.fault(error);
    }
  }

  /** Forgets all but what still matters when the supervisor has gone. */
  keepOnly(...sources: Source[]): void {
    for (const source of this.#bySource.keys()) if (!sources.includes(source)) this.set(source);
  }

  /** The file is padded and overwritten in place, so that it has room to say that the disk is full. */
  keepIn(statdir: string): void {
    this.#statdir = statdir;
    if (!statdir) return;
    let fd: number | undefined;
    try {
      const bytes = Buffer.from(JSON.stringify(this.all));
      const padded = Buffer.concat([bytes, Buffer.alloc(Math.max(0, RESERVED - bytes.length), ' ')]);
      fd = openSync(join(statdir, PROBLEMS_FILE), constants.O_WRONLY | constants.O_CREAT, 0o644);
      writeAt(fd, padded, 0);
      ftruncateSync(fd, padded.length);
    } catch {
      // They have been said in the log.
    }
    if (fd !== undefined) closeSync(fd);
  }
}
