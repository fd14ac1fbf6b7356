import { createHash } from 'node:crypto';
import { readdirSync, type Stats, statSync } from 'node:fs';
import { describeError, errorCode } from '../errors.ts';
import { pacer } from './pace.ts';
import type { Skipped, Source } from './types.ts';

const RECORD = /\.json(\.gz)?$/i;
/** A bucket has a directory for each match. They count as part of their parent, or there would be too many to check. */
const MATCH_DIRECTORY = /\/(\d{4}\/\d\d\/\d\d\/\d{6}|undated\/[0-9a-f]+)([-_][0-9a-f]+)*$/;
/** File times are coarse: a directory that changed this recently may change again and keep its time. */
const SETTLING = 2000;

/** What is remembered of a directory, to tell whether it has changed. */
export interface Folder {
  /** Empty if the directory must be listed again next time. */
  stamp: string;
  /** Of its records' names and stamps. */
  digest: string;
  children: string[];
}

export interface FoundFile {
  path: string;
  folder: string;
  stamp: string;
  lobby: string | undefined;
  /** For a clean copy, the full one beside it. */
  twin: string | undefined;
}

export interface Scan {
  folders: Record<string, Folder>;
  /** All the record files of each directory whose digest is new. */
  changed: Map<string, FoundFile[]>;
  unreadable: Skipped[];
}

export function stampOf(file: Stats): string {
  return `${file.ino}:${file.size}:${file.ctimeMs}`;
}

/** Walks the sources. A directory that `trusted` allows, and whose time is as `known` has it, is not listed. */
export async function scan(
  sources: readonly Source[],
  known: Readonly<Record<string, Folder>> = {},
  trusted: (folder: string) => boolean = () => false,
): Promise<Scan> {
  const result: Scan = { folders: {}, changed: new Map(), unreadable: [] };
  const visited = new Set<string>();
  const pause = pacer();

  const attempt = <T>(path: string, operation: () => T): T | undefined => {
    try {
      return operation();
    } catch (error) {
      if (errorCode(error) !== 'ENOENT') result.unreadable.push({ path, reason: describeError(error) });
      return undefined;
    }
  };

  async function list(folder: string, own: Stats, lobby: string | undefined): Promise<Folder> {
    const faults = result.unreadable.length;
    const files: FoundFile[] = [];
    const children: string[] = [];
    let settled = Date.now() - own.ctimeMs > SETTLING;
    const directories = [folder];
    for (const dir of directories) {
      const entries = attempt(dir, () => readdirSync(dir, { withFileTypes: true })) ?? [];
      // A download makes the directory first, and its file comes later.
      if (dir !== folder && !entries.some(({ name }) => /\.(json|log|gz)$/.test(name))) settled = false;
      for (const entry of entries) {
        if (entry.name.startsWith('.')) continue;
        const path = `${dir}/${entry.name}`;
        if (entry.isDirectory() && MATCH_DIRECTORY.test(path)) directories.push(path);
        else if (entry.isDirectory()) children.push(path.slice(folder.length + 1));
        else if (RECORD.test(entry.name)) {
          const file = attempt(path, () => statSync(path));
          if (file) files.push({ path, folder, stamp: stampOf(file), lobby, twin: undefined });
        } else if (entry.isSymbolicLink()) children.push(path.slice(folder.length + 1));
        await pause();
      }
    }
    pairTwins(files);
    const hash = createHash('sha256');
    for (const file of files) hash.update(`${file.path}\0${file.stamp}\0`);
    const digest = hash.digest('hex').slice(0, 16);
    if (digest !== known[folder]?.digest) result.changed.set(folder, files);
    return { stamp: settled && faults === result.unreadable.length ? stampOf(own) : '', digest, children };
  }

  async function visit(folder: string, lobby: string | undefined): Promise<void> {
    const own = attempt(folder, () => statSync(folder));
    // Links may lead in a circle, as a ring's do.
    if (!own?.isDirectory() || visited.has(`${own.dev}:${own.ino}`)) return;
    visited.add(`${own.dev}:${own.ino}`);
    const before = known[folder];
    const now = before?.stamp === stampOf(own) && trusted(folder) ? before : await list(folder, own, lobby);
    result.folders[folder] = now;
    for (const child of now.children) await visit(`${folder}/${child}`, lobby);
  }

  for (const { dir, lobby } of sources) await visit(dir, lobby);
  return result;
}

/** Puts each clean copy straight after its full one, and ties its stamp to that one's, so that both are read again. */
function pairTwins(files: FoundFile[]): void {
  files.sort((a, b) => (a.path < b.path ? 1 : -1));
  const stamps = new Map(files.map((file) => [file.path, file.stamp]));
  for (const file of files) {
    const twin = file.path.replace(/clean(?=\.json(\.gz)?$)/, 'match');
    if (twin === file.path || !stamps.has(twin)) continue;
    file.twin = twin;
    file.stamp += `+${stamps.get(twin)}`;
  }
}
