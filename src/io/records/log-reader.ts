import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { dirname } from 'node:path';
import { constants, inflateRawSync } from 'node:zlib';
import { orNothing, unlessMissing } from '../../base/errors.ts';
import { GZIP_HEADER_SIZE, GZIP_TRAILER_SIZE } from './growing-gzip.ts';
import { type LogFile, listLogs } from './log-files.ts';

const WINDOW = 32 * 1024;

/** Reads a lobby's log archives as they grow, rotate and give way to the next run's. */
export class LogReader {
  readonly #dir: string;
  #log: LogFile | undefined;
  #offset = GZIP_HEADER_SIZE;
  #window = Buffer.alloc(0);

  /** Begins with the newest, or with `earlier` ones before it. */
  constructor(dir: string, earlier = 0) {
    this.#dir = dir;
    this.#log = listLogs(dir).slice(-1 - earlier)[0];
  }

  get found(): boolean {
    return this.#log !== undefined;
  }

  /** One log, and none that follows it. */
  static whole(log: LogFile): string {
    return new LogReader(dirname(log.path)).#readOn(log);
  }

  /** The lines that have come since the last call. */
  read(): string {
    return this.readByLog()
      .map(({ text }) => text)
      .join('');
  }

  /** The same, with the log that each piece is from. */
  readByLog(): { log: LogFile; text: string }[] {
    const current = this.#log;
    const logs = listLogs(this.#dir).filter((log) => !current || (log.at - current.at || log.turn - current.turn) >= 0);
    return logs.map((log) => {
      if (log.name !== this.#log?.name) [this.#offset, this.#window] = [GZIP_HEADER_SIZE, Buffer.alloc(0)];
      this.#log = log;
      return { log, text: this.#readOn(log) };
    });
  }

  #readOn({ path }: LogFile): string {
    const fd =
      unlessMissing(() => openSync(path, 'r')) ?? unlessMissing(() => openSync(path.replace(/\.lock$/, ''), 'r'));
    if (fd === undefined) return '';
    try {
      const bytes = Buffer.alloc(Math.max(0, fstatSync(fd).size - GZIP_TRAILER_SIZE - this.#offset));
      if (bytes.length === 0) return '';
      readSync(fd, bytes, 0, bytes.length, this.#offset);
      const dictionary = this.#window.length > 0 ? this.#window : undefined;
      const text = inflateRawSync(bytes, { dictionary, finishFlush: constants.Z_SYNC_FLUSH });
      // A piece that is still being written is read again next time.
      if (path.endsWith('.lock') && bytes.readUInt32BE(bytes.length - 4) !== 0xffff) return '';
      this.#offset += bytes.length;
      this.#window = Buffer.concat([this.#window, text.subarray(-WINDOW)]).subarray(-WINDOW);
      return text.toString();
    } catch {
      // An adoption has rewritten the end of the file, or a power cut has damaged it. Later lines can still be read.
      const isUnread = this.#offset === GZIP_HEADER_SIZE;
      const text = this.#resynchronise(fd);
      return isUnread ? text.toString('utf8', 0, text.lastIndexOf('\n') + 1) : '';
    } finally {
      closeSync(fd);
    }
  }

  /** Moves to the end of the file, and gives all of its text that can be read. */
  #resynchronise(fd: number): Buffer {
    const bytes = Buffer.alloc(Math.max(0, fstatSync(fd).size - GZIP_TRAILER_SIZE - GZIP_HEADER_SIZE));
    readSync(fd, bytes, 0, bytes.length, GZIP_HEADER_SIZE);
    const text = readablePart(bytes);
    this.#window = Buffer.from(text.subarray(-WINDOW));
    this.#offset = GZIP_HEADER_SIZE + bytes.length;
    return text;
  }
}

/** The text up to any damage. zlib gives nothing once it meets some, so the place is found by halving. */
function readablePart(bytes: Buffer): Buffer {
  let text: Buffer = Buffer.alloc(0);
  let [good, bad] = [0, bytes.length + 1];
  for (let end = bytes.length; end > good; end = Math.floor((good + bad) / 2)) {
    const part = orNothing(() => inflateRawSync(bytes.subarray(0, end), { finishFlush: constants.Z_SYNC_FLUSH }));
    if (part) [text, good] = [part, end];
    else bad = end;
  }
  return text;
}
