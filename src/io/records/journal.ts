import { closeSync, openSync, readFileSync, readSync, rmSync, writeSync } from 'node:fs';
import { describeError, unlessMissing } from '../../base/errors.ts';
import { replaceFile, writeAt } from '../../base/files.ts';
import { followed } from '../../base/places.ts';
import type { Stream } from '../../setup/games/game.ts';
import { splice } from '../process/libc.ts';

// A journal is a run of frames, the first of them a checkpoint. A frame's header holds its kind (byte 0), a gap mark
// (byte 1, first frame only), its length (32 bits at 4) and its time in milliseconds (a double at 8), little-endian.
const HEADER = 16;
const KINDS = ['', 'checkpoint', 'stdout', 'stderr', 'state'] as const;
/** The length of a frame that was still being filled: it runs to the end of the file. */
const OPEN_ENDED = 0xffffffff;

export interface Frame {
  kind: Exclude<(typeof KINDS)[number], ''>;
  time: number;
  body: Buffer;
}

/** A checkpoint, and everything that has happened since. It never throws: a game must outlive a full disk. */
export class Journal {
  /** Why nothing is being journalled. The next checkpoint that succeeds mends it. */
  problem: string | undefined;
  readonly #path: string;
  #fd: number | undefined;
  #end = 0;
  #start = 0;

  constructor(path: string) {
    this.#path = path;
  }

  /** Bytes since the last checkpoint. */
  get grown(): number {
    return this.#end - this.#start;
  }

  /** Starts afresh. The old journal stands until the new one is whole. */
  checkpoint(json: string): void {
    const path = followed(this.#path);
    try {
      const frame = encode('checkpoint', 0, Buffer.from(json));
      replaceFile(path, frame, { mode: 0o600 });
      this.close();
      this.#fd = openSync(path, 'r+');
      [this.#start, this.#end, this.problem] = [frame.length, frame.length, undefined];
    } catch (error) {
      // Its directory may have been moved in the middle of this.
      if (followed(this.#path) === path) this.#fail(error);
      else this.checkpoint(json);
    }
  }

  append(kind: Stream | 'state', time: number, body: Buffer): void {
    if (this.#fd === undefined) return;
    try {
      const frame = encode(kind, time, body);
      writeAt(this.#fd, frame, this.#end);
      this.#end += frame.length;
    } catch (error) {
      this.#fail(error);
    }
  }

  /**
   * Moves what a pipe holds into the journal, and then reads it from there. The move is one system call, so at no
   * moment are the bytes only in this process. Gives their number, or undefined if the caller must read the pipe.
   */
  pull(stream: Stream, time: number, pipe: number, into: Buffer): number | undefined {
    if (this.#fd === undefined) return undefined;
    let length = 0;
    try {
      const start = this.#end;
      writeAt(this.#fd, header(stream, time, OPEN_ENDED), start);
      const moved = splice(pipe, this.#fd, start + HEADER, into.length);
      if (moved === 0) return 0;
      length = readSync(this.#fd, into, 0, moved, start + HEADER);
      writeAt(this.#fd, header(stream, time, moved), start);
      this.#end += HEADER + moved;
    } catch (error) {
      this.#fail(error);
    }
    return length || undefined;
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
    this.#start = this.#end;
  }

  remove(): void {
    this.close();
    this.problem = undefined;
    try {
      rmSync(followed(this.#path), { force: true });
    } catch (error) {
      this.problem = `the journal ${this.#path} cannot be removed: ${describeError(error)}`;
    }
  }

  #fail(error: unknown): void {
    this.problem = `the journal ${this.#path} cannot be written, so a crash of lobbyring would lose track of players and matches: ${describeError(error)}`;
    try {
      // Overwriting one byte needs no room, and tells the next supervisor that it has missed some lines.
      if (this.#fd !== undefined) writeSync(this.#fd, Buffer.of(1), 0, 1, 1);
    } catch {
      // Then it will not know.
    }
    this.close();
  }
}

function header(kind: Frame['kind'], time: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(HEADER).fill(0);
  bytes[0] = KINDS.indexOf(kind);
  bytes.writeUInt32LE(length, 4);
  bytes.writeDoubleLE(time, 8);
  return bytes;
}

function encode(kind: Frame['kind'], time: number, body: Buffer): Buffer {
  return Buffer.concat([header(kind, time, body.length), body]);
}

/** The frames up to the first that is torn or garbled. Of the game's output, even a torn frame's bytes are kept. */
export function readJournal(path: string): { frames: Frame[]; gap: boolean } | undefined {
  const bytes = unlessMissing(() => readFileSync(path));
  if (!bytes) return undefined;
  const frames: Frame[] = [];
  for (let at = 0; at + HEADER <= bytes.length; ) {
    const kind = KINDS[bytes.readUInt8(at)];
    const end = at + HEADER + bytes.readUInt32LE(at + 4);
    if (!kind) return { frames, gap: true };
    if (end > bytes.length && kind !== 'stdout' && kind !== 'stderr') break;
    frames.push({ kind, time: bytes.readDoubleLE(at + 8), body: bytes.subarray(at + HEADER, end) });
    at = end;
  }
  return { frames, gap: bytes[1] === 1 };
}
