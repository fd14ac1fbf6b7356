import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** In a directory with more entries than this, the index looks at old records only when it is told to. */
export const CROWDED = 2000;
export const REPLACED_FILE = '.replaced';

/** Tells the index that a record has been replaced, where it would not notice by itself. */
export function noteReplacement(dir: string): void {
  if (readdirSync(dir).length > CROWDED) writeFileSync(join(dir, REPLACED_FILE), `${Date.now()}\n`);
}
