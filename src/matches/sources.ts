import { createHash } from 'node:crypto';
import { accessSync, constants, readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { RingConfig } from '../config/ring.ts';
import { UserError, unlessMissing } from '../errors.ts';
import type { Source } from './types.ts';

/** Where records are, and where their index is kept. */
export interface Location {
  sources: Source[];
  index: string;
}

export function ringLocation(config: RingConfig): Location {
  const names = new Map(config.lobbies.map(({ ring, session }) => [String(ring.id), session]));
  // A lobby that has left the config keeps its directory, and its matches still count.
  const numbered = (unlessMissing(() => readdirSync(config.dir)) ?? []).filter((name) => /^\d+$/.test(name));
  const sources = [...new Set([...names.keys(), ...numbered])].map((id) => ({
    dir: join(config.dir, id, 'log'),
    lobby: names.get(id),
  }));
  return { sources, index: isOurs(config.dir) ? join(config.dir, '.index') : cacheFor([config.dir, 'ring']) };
}

/** The index of other directories goes to the user's cache: they may be read-only, or someone else's. */
export function directoryLocation(dirs: readonly string[]): Location {
  for (const dir of dirs) checkDirectory(dir);
  const real = [...new Set(dirs.map((dir) => realpathSync(dir)))].sort();
  return { sources: real.map((dir) => ({ dir })), index: cacheFor(real) };
}

export function checkDirectory(dir: string): void {
  const found = unlessMissing(() => statSync(dir));
  if (found?.isDirectory()) return;
  throw new UserError(`${dir} ${found ? 'is not a directory' : 'does not exist'}; name a directory of match records`);
}

/** Root must not leave files in a service's state that the service cannot then replace. */
function isOurs(dir: string): boolean {
  try {
    accessSync(dir, constants.W_OK);
    return statSync(dir).uid === process.getuid?.();
  } catch {
    return false;
  }
}

function cacheFor(names: readonly string[]): string {
  const name = createHash('sha256').update(JSON.stringify(names)).digest('hex').slice(0, 16);
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'lobbyring', `index-${name}`);
}
