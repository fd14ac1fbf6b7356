import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

export const gunzip = (...path) => gunzipSync(readFileSync(join(...path))).toString();

/** A directory's files whose names end so, in order. */
export const filesIn = (dir, ending) =>
  readdirSync(dir)
    .filter((name) => name.endsWith(ending))
    .sort();

/** Every record in a directory, parsed, by name. One that is torn throws. */
export const recordsIn = (dir, ending = '.json.gz') =>
  Object.fromEntries(filesIn(dir, ending).map((name) => [name, JSON.parse(gunzip(dir, name))]));

export const matchesIn = (dir) => Object.values(recordsIn(dir, '-match.json.gz'));
