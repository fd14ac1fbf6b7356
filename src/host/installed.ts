import { accessSync, constants, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { CONFIG_FILE, type HostConfig, hostFrom, loneHost } from '../config/host.ts';
import { loadRing, readConfigFile } from '../config/ring.ts';
import { readJsonFile } from '../control/small-file.ts';
import { errorCode, orNothing, UserError } from '../errors.ts';
import { isSamePath } from './running.ts';

export const ETC_DIR = '/etc/lobbyring';
/** Beside an installed ring's copy: its `RingSource` at the time, which tells whether the original has changed. */
export const SOURCE_FILE = 'source.json';

/** As much of `install`'s manifest as it takes to find a ring. */
const schema = v.object({
  name: v.string(),
  source: v.string(),
  dir: v.string(),
  /** The host's config, the copy that was made of it, and this ring's name there. */
  host: v.optional(v.object({ source: v.string(), config: v.string(), ring: v.string() })),
});

export type Installation = v.InferOutput<typeof schema> & { config: string };

export function installations(etc = ETC_DIR): Installation[] {
  return (orNothing(() => readdirSync(etc)) ?? []).flatMap((name) => {
    const manifest = readJsonFile(join(etc, name, 'installed.json'));
    return v.is(schema, manifest) ? [{ ...manifest, config: join(etc, name, CONFIG_FILE) }] : [];
  });
}

/** The installed rings that a config stands for: all of a host's, or a ring's own. It may be an original or a copy. */
export function installedFrom(path: string, all: readonly Installation[]): { rings: Installation[]; lone: boolean } {
  const isOf = (each?: { source: string; config: string }): boolean =>
    each !== undefined && [each.source, each.config].some((file) => isSamePath(file, path));
  const members = all.filter(({ host }) => isOf(host));
  return members.length > 0 ? { rings: members, lone: false } : { rings: all.filter(isOf), lone: true };
}

export function isDenied(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return false;
  } catch (error) {
    return errorCode(error) === 'EACCES';
  }
}

/** What the units run: the copies that `install` made. */
export function installedHost(first: Installation, rings: readonly Installation[], lone: boolean): HostConfig {
  if (lone || !first.host) return loneHost(loadRing(first.config), first.host?.ring ?? first.name);
  return hostFrom(first.host.source, readConfigFile(first.host.config), ({ name }) => {
    const ring = rings.find(({ host }) => host?.ring === name);
    if (ring) return loadRing(ring.config);
    throw new UserError(`${name} is not installed; "sudo lobbyring reload" installs it, or says why not`);
  });
}
