import { closeSync, constants, existsSync, fstatSync, ftruncateSync, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { makeDirectory } from '../../base/directories.ts';
import { describeError } from '../../base/errors.ts';
import { writeAt } from '../../base/files.ts';
import { writeAttribute } from './attribute.ts';
import { GrowingGzip, type GzipMark } from './growing-gzip.ts';
import { capLogs, finishLog, listLogs, nextLogName } from './log-files.ts';

const PLAIN_LOG = 'lobby.log';

export interface ArchiveSettings {
  logdir: string;
  session: string;
  logsize: number;
  logcap: number;
}

/** How far the files had got at a checkpoint. A replay of the journal goes on from here, and so repeats no line. */
export interface ArchiveMark extends GzipMark {
  name: string;
  plainSize: number;
}

interface OpenFiles {
  name: string;
  fd: number;
  gzip: GrowingGzip;
  plain: number;
  plainSize: number;
}

/** One run's logs: both streams gzipped, and stdout also in plain. It never throws; lines that do not fit are dropped. */
export class LogArchive {
  /** Why lines are being dropped. */
  problem: string | undefined;
  readonly #settings: ArchiveSettings;
  #files: OpenFiles | undefined;
  #start: number;

  constructor(settings: ArchiveSettings, start: number, mark?: ArchiveMark) {
    this.#settings = settings;
    this.#start = start;
    this.#attempt(() => {
      const resumed = mark && existsSync(this.#staged(mark.name)) ? mark : undefined;
      for (const log of listLogs(settings.logdir)) if (log.open && log.name !== resumed?.name) finishLog(log.path);
      this.#files = this.#open(resumed);
    });
  }

  get mark(): ArchiveMark | undefined {
    const files = this.#files;
    return files && { name: files.name, ...files.gzip.mark, plainSize: files.plainSize };
  }

  get full(): boolean {
    return (this.#files?.gzip.mark.size ?? 0) >= this.#settings.logsize;
  }

  /** Formatted lines: those of both streams, and those of stdout alone. */
  write(both: Buffer, stdout: Buffer): void {
    this.#attempt(() => {
      // Lines written to a file that has been removed would be lost without a word.
      if (this.#files && fstatSync(this.#files.fd).nlink === 0) this.release();
      this.#files ??= this.#open();
      const files = this.#files;
      writeAt(files.plain, stdout, files.plainSize);
      files.plainSize += stdout.length;
      files.gzip.append(both);
    });
  }

  rotate(now: number): void {
    this.finish();
    this.#start = now;
    this.#attempt(() => {
      this.#files = this.#open();
    });
  }

  finish(): void {
    const name = this.#files?.name;
    this.release();
    this.#attempt(() => {
      if (name !== undefined) finishLog(this.#staged(name));
      capLogs(listLogs(this.#settings.logdir), this.#settings.logcap);
    });
  }

  /** Closes the files and leaves them for the next supervisor to go on with. */
  release(): void {
    if (this.#files) for (const fd of [this.#files.fd, this.#files.plain]) closeSync(fd);
    this.#files = undefined;
  }

  #staged(name: string): string {
    return join(this.#settings.logdir, `${name}.lock`);
  }

  #open(mark?: ArchiveMark): OpenFiles {
    const { logdir, session } = this.#settings;
    makeDirectory(logdir);
    const name = mark?.name ?? nextLogName(listLogs(logdir), this.#start);
    const fd = openSync(this.#staged(name), mark ? 'r+' : 'wx');
    try {
      // After a power cut the file may be shorter than the journal remembers. It then starts again.
      const kept = mark && fstatSync(fd).size >= mark.end ? mark : undefined;
      const gzip = new GrowingGzip(fd, kept && { end: kept.end, crc: kept.crc, size: kept.size });
      writeAttribute(fd, 'log', session);
      const plain = openSync(join(logdir, PLAIN_LOG), constants.O_WRONLY | constants.O_CREAT);
      const plainSize = Math.min(kept?.plainSize ?? 0, fstatSync(plain).size);
      ftruncateSync(plain, plainSize);
      return { name, fd, gzip, plain, plainSize };
    } catch (error) {
      closeSync(fd);
      if (!mark) rmSync(this.#staged(name), { force: true });
      throw error;
    }
  }

  #attempt(action: () => void): void {
    try {
      action();
      this.problem = undefined;
    } catch (error) {
      this.problem = `log lines are being dropped: ${this.#settings.logdir}: ${describeError(error)}`;
    }
  }
}
