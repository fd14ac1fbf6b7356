import { closeSync, fstatSync, ftruncateSync, openSync, readSync } from 'node:fs';
import { constants, crc32, deflateRawSync } from 'node:zlib';
import { writeAt } from '../../base/files.ts';

const HEADER = Buffer.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3);
export const GZIP_HEADER_SIZE = HEADER.length;
/** An empty final block, the checksum and the length. */
export const GZIP_TRAILER_SIZE = 10;
/** The end of a flushed piece, and the empty final block. */
const SEAL = Buffer.of(0, 0, 0xff, 0xff, 3, 0);
/** How much of the earlier text a new piece may refer to. */
const CONTEXT = 4096;

/** Where a growing file's data ends, with the checksum and size of the text so far. */
export interface GzipMark {
  end: number;
  crc: number;
  size: number;
}

/**
 * A gzip file that is complete after every append, so that a crash leaves it readable. Each append writes over the
 * last one's trailer. It stays a single gzip member, since browsers and HTTP clients read only the first.
 */
export class GrowingGzip {
  mark: GzipMark;
  readonly #fd: number;
  #context: Buffer | undefined;

  /** With a mark, cuts the file back to it. */
  constructor(fd: number, mark?: GzipMark) {
    this.#fd = fd;
    this.mark = mark ?? { end: HEADER.length, crc: 0, size: 0 };
    if (!mark) writeAt(fd, HEADER, 0);
    this.#seal();
  }

  append(text: Buffer): void {
    const piece = deflateRawSync(text, { level: 1, finishFlush: constants.Z_SYNC_FLUSH, dictionary: this.#context });
    const mark = {
      end: this.mark.end + piece.length,
      crc: crc32(text, this.mark.crc),
      size: this.mark.size + text.length,
    };
    try {
      writeAt(this.#fd, Buffer.concat([piece, trailer(mark)]), this.mark.end);
    } catch (error) {
      this.#seal();
      throw error;
    }
    this.mark = mark;
    const recent = this.#context && text.length < CONTEXT ? Buffer.concat([this.#context, text]) : text;
    this.#context = Buffer.from(recent.subarray(-CONTEXT));
  }

  #seal(): void {
    writeAt(this.#fd, trailer(this.mark), this.mark.end);
    ftruncateSync(this.#fd, this.mark.end + GZIP_TRAILER_SIZE);
  }
}

function trailer({ crc, size }: GzipMark): Buffer {
  const bytes = Buffer.alloc(GZIP_TRAILER_SIZE);
  bytes[0] = 3;
  bytes.writeUInt32LE(crc, 2);
  bytes.writeUInt32LE(size % 2 ** 32, 6);
  return bytes;
}

/** Whether a `GrowingGzip` wrote the file. snap-gs's gzip, like zlib's and GNU's, does not end in a flush and a seal. */
export function wasGrown(path: string): boolean {
  const fd = openSync(path, 'r');
  const holds = (wanted: Buffer, at: number): boolean => {
    const found = Buffer.alloc(wanted.length);
    return at >= 0 && readSync(fd, found, 0, found.length, at) === found.length && found.equals(wanted);
  };
  try {
    return holds(HEADER, 0) && holds(SEAL, fstatSync(fd).size - SEAL.length - 8);
  } finally {
    closeSync(fd);
  }
}
