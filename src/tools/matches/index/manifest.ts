import { readdirSync, readFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../../../base/errors.ts';
import { replaceFile } from '../../../base/files.ts';
import { DAY, MINUTE } from '../../../base/text/duration.ts';
import type { Folder } from '../scan.ts';
import type { Skipped } from '../types.ts';

/** An index of any other version is built again. */
const VERSION = 3;
/** How long a replaced file stays, for queries that began before it was replaced. */
const GRACE = 5 * MINUTE;

/** A file of the index. None is ever changed once a manifest names it. */
export interface Part {
  name: string;
  size: number;
}

/** The kills and tallies of the record files numbered from `first` up to the next segment's. */
export interface Segment {
  first: number;
  rows: number;
  kills: Part;
  tallies: Part;
}

/** The record files numbered below `end` that no earlier catalogue has: a row for each, and a row for each match. */
export interface Catalogue {
  files: Part;
  matches: Part;
  count: number;
  end: number;
}

/** The index at one moment. A reader that has loaded it needs no lock. */
export interface IndexManifest {
  version: number;
  /** One, or a large older one and a small newer one, so that a new match rewrites little. */
  catalogues: Catalogue[];
  nextFile: number;
  segments: Segment[];
  folders: Record<string, Folder>;
  skipped: (Skipped & { folder: string; stamp: string })[];
}

function partsOf(manifest: Omit<IndexManifest, 'version'>): Part[] {
  return [
    ...manifest.catalogues.flatMap(({ files, matches }) => [files, matches]),
    ...manifest.segments.flatMap(({ kills, tallies }) => [kills, tallies]),
  ];
}

/** Undefined unless the index is whole. */
export function loadManifest(index: string): IndexManifest | undefined {
  try {
    const manifest: IndexManifest = JSON.parse(readFileSync(join(index, 'manifest'), 'utf8'));
    const whole = partsOf(manifest).every(({ name, size }) => statSync(join(index, name)).size === size);
    return manifest.version === VERSION && whole ? manifest : undefined;
  } catch {
    return undefined;
  }
}

export function discardManifest(index: string): void {
  rmSync(join(index, 'manifest'), { force: true });
}

/** Call with the index locked. */
export function saveManifest(
  index: string,
  next: Omit<IndexManifest, 'version'>,
  previous?: IndexManifest,
): IndexManifest {
  const manifest = { ...next, version: VERSION };
  replaceFile(join(index, 'manifest'), JSON.stringify(manifest));
  const live = new Set(partsOf(manifest).map(({ name }) => name));
  const now = new Date();
  for (const { name } of previous ? partsOf(previous) : []) {
    if (!live.has(name)) unlessMissing(() => utimesSync(join(index, name), now, now));
  }
  for (const name of readdirSync(index)) {
    const grace = name.endsWith('.parquet') ? GRACE : /^(spill|export)-/.test(name) ? DAY : undefined;
    if (grace === undefined || live.has(name)) continue;
    const changed = unlessMissing(() => statSync(join(index, name)).mtimeMs) ?? 0;
    if (now.getTime() - changed > grace) rmSync(join(index, name), { recursive: true, force: true });
  }
  return manifest;
}
