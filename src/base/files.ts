import {
  closeSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import * as v from 'valibot';
import { describeError, errorCode, orNothing, UserError, unlessMissing } from './errors.ts';
import { MB } from './text/size.ts';

const decoder = new TextDecoder('utf-8', { fatal: true });

/**
 * A file that anyone may have put there, without its byte-order mark. Undefined if there is none.
 * What could block or flood the reader is refused unread, with a UserError.
 */
export function readSmallFile(path: string, limit = 4096): { text: string; mtime: number } | undefined {
  try {
    const file = unlessMissing(() => statSync(path, { throwIfNoEntry: false }));
    if (!file) return undefined;
    if (!file.isFile()) throw new UserError('it is not a regular file');
    if (file.size > limit) throw new UserError(`it has ${file.size} bytes, and the limit is ${limit}`);
    const bytes = unlessMissing(() => readFileSync(path));
    return bytes && { text: decoder.decode(bytes), mtime: Math.floor(file.mtimeMs) };
  } catch (error) {
    const encoding = errorCode(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA';
    throw new UserError(encoding ? 'it is not UTF-8 text; save it as UTF-8' : describeError(error));
  }
}

/** The same, for a file that has to be there. `hint` follows the news that it is not. */
export function readTextFile(path: string, limit: number, hint = ''): string {
  const file = readSmallFile(path, limit);
  if (!file) throw new UserError(`no such file or directory${hint}`);
  return file.text;
}

/** A JSON file that lobbyring wrote. Undefined if it is missing or damaged. */
export function readJsonFile(path: string, limit = MB): unknown {
  return orNothing(() => JSON.parse(readSmallFile(path, limit)?.text ?? ''));
}

/** The same, and undefined too if it has another shape. */
export function readStored<S extends v.GenericSchema>(
  path: string,
  schema: S,
  limit?: number,
): v.InferOutput<S> | undefined {
  const { success, output } = v.safeParse(schema, readJsonFile(path, limit));
  return success ? output : undefined;
}

/** Writes all of the bytes, or throws: after a short write, the next one fails with the reason. */
export function writeAt(fd: number, bytes: Buffer, position: number): void {
  for (let done = 0; done < bytes.length; ) done += writeSync(fd, bytes, done, bytes.length - done, position + done);
}

export interface Writing {
  /** Exactly this, whatever the umask. */
  mode?: number | undefined;
  /** As far as this process may give the file away. */
  owner?: { uid: number; gid: number } | undefined;
  /** It is on the disk before it takes the name, so that a power cut leaves the old file or the new. */
  durable?: boolean;
  /** Where it is written first: `PATH.lock`, unless that would be seen, or two processes may write at once. */
  staged?: string;
}

/** A file that is whole, and has yet to take its name. Discarding one that has taken it does nothing. */
export interface Draft {
  commit(): void;
  discard(): void;
}

export function draftFile(path: string, data: string | Uint8Array, how: Writing = {}): Draft {
  const { mode, owner, durable, staged = `${path}.lock` } = how;
  const create = (): number => openSync(staged, 'wx', mode === undefined ? 0o666 : 0o600);
  const discard = (): void => orNothing(() => rmSync(staged, { force: true }));
  let fd: number;
  try {
    fd = create();
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
    // Never through what was left there: it could be a link, or a FIFO.
    rmSync(staged);
    fd = create();
  }
  try {
    writeFileSync(fd, data);
    if (owner) {
      orNothing(() => fchownSync(fd, -1, owner.gid));
      orNothing(() => fchownSync(fd, owner.uid, -1));
    }
    if (mode !== undefined) fchmodSync(fd, mode & 0o777);
    if (durable) fsyncSync(fd);
  } catch (error) {
    discard();
    throw error;
  } finally {
    closeSync(fd);
  }
  return { commit: () => renameSync(staged, path), discard };
}

/** Writes under another name and renames, so that a reader sees all of the file or none. */
export function replaceFile(path: string, data: string | Uint8Array, how?: Writing): void {
  const draft = draftFile(path, data, how);
  try {
    draft.commit();
  } catch (error) {
    draft.discard();
    throw error;
  }
}

/** Writes a config, never over another file. It is its owner's alone, since passwords will go into it. */
export function createPrivateFile(path: string, text: string): void {
  const fd = openSync(path, 'wx', 0o600);
  try {
    writeFileSync(fd, text);
  } catch (error) {
    rmSync(path);
    throw error;
  } finally {
    closeSync(fd);
  }
}

/** How to replace a file that is someone else's: it stays theirs, as private as it was, and survives a power cut. */
export function keeping(path: string): Writing {
  const found = statSync(path, { throwIfNoEntry: false });
  return { mode: found?.mode, owner: found, durable: true, staged: `${path}.${process.pid}.lock` };
}

/** Like `replaceFile`, but on a full disk it reuses the room that the file already has. JSON allows the padding. */
export function replaceJsonFile(path: string, value: unknown, how?: Writing): void {
  const text = JSON.stringify(value);
  try {
    replaceFile(path, text, how);
  } catch (error) {
    const size = statSync(path, { throwIfNoEntry: false })?.size;
    const padding = ' '.repeat(Math.max(0, (size ?? 0) - Buffer.byteLength(text)));
    try {
      writeFileSync(path, text + padding, { flag: size === undefined ? 'w' : 'r+' });
    } catch {
      throw error;
    }
  }
}
