import { readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parse, stringify, type TomlTable, type TomlValue } from 'smol-toml';
import type { RingConfig } from '../../config/ring.ts';
import { bundledGames } from '../../games/load.ts';
import type { Layout } from './layout.ts';

const readText = (path: string): string => new TextDecoder().decode(readFileSync(path));

const isTable = (value: TomlValue | undefined): value is TomlTable =>
  typeof value === 'object' && !Array.isArray(value) && !(value instanceof Date);

export interface Snapshot {
  config: string;
  /** A copy of the operator's own profile. Its file name may be the game's name in records, so that is kept. */
  profile?: { path: string; text: string };
}

/**
 * The config as the units read it: a copy that means the same from another directory. So the original can be
 * private, half edited or gone, and nothing changes until the next `install`.
 */
export function takeSnapshot({ path, dir }: RingConfig, layout: Layout, foundProgram?: string): Snapshot {
  const data = parse(readText(path));
  const base = dirname(path);
  const anchor = (value: TomlValue = '.'): string =>
    String(value).startsWith('{dir}') ? String(value) : resolve(base.replace(/\{[a-z]+\}/gi, '{$&}'), String(value));
  data.dir = dir;
  data.workdir = anchor(data.workdir);
  if (foundProgram) data.command ??= [foundProgram];
  for (const own of isTable(data.lobby) ? Object.values(data.lobby) : []) {
    if (isTable(own) && own.workdir !== undefined) own.workdir = anchor(own.workdir);
  }
  delete data.systemd;
  let profile: Snapshot['profile'];
  if (!bundledGames().includes(String(data.game))) {
    const source = resolve(base, String(data.game));
    profile = { path: join(layout.etc, 'profile', source.slice(dirname(source).length)), text: readText(source) };
    data.game = profile.path;
  }
  return { config: `# A copy. Edit the original, and run "lobbyring install" again.\n${stringify(data)}\n`, profile };
}
