import { accessSync, constants, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { orNothing, UserError, unlessMissing } from '../../base/errors.ts';
import { readJsonFile, replaceFile } from '../../base/files.ts';
import { cacheDirectory } from '../../io/process/environment.ts';
import { plainSpaces } from '../../io/records/attribute.ts';
import { digest } from '../../io/records/digest.ts';
import type { HostConfig } from '../../setup/config/host.ts';
import type { RingConfig } from '../../setup/config/ring.ts';
import type { ConfigFile, Source } from './types.ts';

const FIRST_NAMES = '.first-names';

/** Where records are, and where their index is kept. */
export interface Location {
  sources: Source[];
  index: string;
}

export function ringLocation(config: RingConfig): Location {
  const names = Object.fromEntries(config.lobbies.map(({ ring, session }) => [ring.id, plainSpaces(session)]));
  const first = firstNames(config.dir, names);
  // A lobby that has left the config keeps its directory, and its matches still count.
  const numbered = (unlessMissing(() => readdirSync(config.dir)) ?? []).filter((name) => /^\d+$/.test(name));
  const sources = [...new Set([...Object.keys(names), ...numbered])].map((id) => ({
    dir: join(config.dir, id, 'log'),
    lobby: names[id],
    firstLobby: first[id],
    keepvisits: (config.lobbies.find(({ ring }) => String(ring.id) === id) ?? config.lobbies[0])?.keepvisits,
  }));
  return { sources, index: isOurs(config.dir) ? join(config.dir, '.index') : cacheFor([config.dir, 'ring']) };
}

export function configFileOf({ source }: RingConfig): ConfigFile {
  return { path: source.path, scheduled: 'schedule' in source.data };
}

export function hostLocation({ path, rings }: HostConfig): Location {
  const sources = rings.flatMap((ring) => ringLocation(ring).sources.map((source) => ({ ...source, ring: ring.name })));
  return { sources, index: cacheFor([path, 'host']) };
}

/**
 * The name that each lobby had when its records were first queried. A match's id depends on its lobby's name, and a
 * record that does not say one takes this. It is kept apart from the index, which may be deleted.
 */
function firstNames(dir: string, current: Record<string, string>): Record<string, string> {
  const path = join(dir, FIRST_NAMES);
  const stored = Object.entries(readJsonFile(path) ?? {}).filter(([, name]) => typeof name === 'string');
  const names = { ...current, ...Object.fromEntries(stored) };
  if (Object.keys(names).length > stored.length && isOurs(dir))
    orNothing(() => replaceFile(path, JSON.stringify(names)));
  return names;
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
  return join(cacheDirectory(), `index-${digest(JSON.stringify(names))}`);
}
