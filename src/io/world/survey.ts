import { type BigIntStats, lstatSync, opendirSync, readlinkSync, realpathSync, statfsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { isWithin, nearest } from '../../base/directories.ts';
import { orNothing, unlessMissing } from '../../base/errors.ts';
import type { WorldSize } from '../../core/world/room.ts';
import type { WorldPart } from '../../setup/config/world.ts';

/** Databases, which are whole only if none of their files changes while they are copied. */
const DATABASE = /\.(sqlite3?|db|ldb)$|-(journal|wal)$/;
/** Entries between turns of the event loop. */
const BATCH = 200;

/** A world as it lies on the disk. */
export interface Survey extends WorldSize {
  /** Those of its parts that exist, each by its real path. */
  parts: WorldPart[];
  files: number;
  /** Differs once any file has been written, added or removed. */
  print: string;
  /** When a file was last written. */
  written: number;
  hasDatabase: boolean;
  /** Where one of its links leads, if that is outside it. */
  outside: string | undefined;
}

/**
 * Everything at and below a path. Links are not followed, and what goes meanwhile is passed over. What is below is named
 * in bytes, which need not be UTF-8.
 */
export function* entriesIn(path: string | Buffer): Generator<[path: string | Buffer, stats: BigIntStats]> {
  const stats = unlessMissing(() => lstatSync(path, { bigint: true }));
  if (!stats) return;
  yield [path, stats];
  const dir = stats.isDirectory() && unlessMissing(() => opendirSync(path, { encoding: 'buffer' as BufferEncoding }));
  if (!dir) return;
  try {
    for (let entry = dir.readSync(); entry; entry = dir.readSync())
      yield* entriesIn(Buffer.concat([path, '/', entry.name].map((each) => Buffer.from(each))));
  } finally {
    dir.closeSync();
  }
}

/** A part may itself be a link, as to another disk. */
export function existingParts(parts: readonly WorldPart[]): WorldPart[] {
  return parts.flatMap(({ name, path }) => unlessMissing(() => ({ name, path: realpathSync.native(path) })) ?? []);
}

/** Reads no file, and takes the same memory for any number of them. */
export async function surveyWorld(world: readonly WorldPart[]): Promise<Survey> {
  const parts = existingParts(world);
  const found = { size: 0, largest: 0, files: 0, written: 0, hasDatabase: false };
  let [sum, seen] = [0, 0];
  let outside: string | undefined;
  for (const part of parts) {
    for (const [path, stats] of entriesIn(part.path)) {
      if (++seen % BATCH === 0) await setImmediate();
      const facts = stats.isDirectory() ? '' : `${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}`;
      // A sum, since a directory's order may change.
      sum += crc32(`${part.name}${path.toString().slice(part.path.length)}\0${facts}`);
      const target = stats.isSymbolicLink() && orNothing(() => realpathSync.native(path));
      if (target && !target.startsWith('/dev/') && !parts.some((each) => isWithin(target, each.path)))
        outside ??= target;
      if (!stats.isFile()) continue;
      found.files++;
      found.size += Number(stats.size);
      found.largest = Math.max(found.largest, Number(stats.size));
      found.written = Math.max(found.written, Number(stats.mtimeMs));
      found.hasDatabase ||= DATABASE.test(path.toString());
    }
  }
  const print = [sum, seen, found.size, found.written].map((each) => each.toString(36)).join('-');
  return { ...found, parts, outside, print };
}

/** Bytes that this account can still write at a path, which need not exist yet. Null if its file system does not say. */
export function freeSpace(path: string): number | null {
  const facts = orNothing(() => statfsSync(nearest(path)));
  return facts?.blocks ? facts.bavail * facts.bsize : null;
}

/** Where a part really is, or would be: a link still says so when what it led to has gone. */
export function realPlace(part: WorldPart): string {
  const [found] = existingParts([part]);
  if (found) return found.path;
  const path = orNothing(() => resolve(realpathSync.native(dirname(part.path)), readlinkSync(part.path)));
  return path === undefined || path === part.path ? part.path : realPlace({ ...part, path });
}
