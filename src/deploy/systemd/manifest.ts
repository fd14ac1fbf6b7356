import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { readJsonFile } from '../../control/small-file.ts';
import { UserError, unlessMissing } from '../../errors.ts';
import { ETC_DIR, layoutOf } from './layout.ts';

const schema = v.object({
  version: v.literal(1),
  name: v.string(),
  /** The config that it was installed from. */
  source: v.string(),
  dir: v.string(),
  user: v.string(),
  lobbies: v.array(v.number()),
  ports: v.array(v.number()),
  /** The units that the target starts. */
  units: v.array(v.string()),
  /** All that `uninstall` removes. */
  files: v.array(v.string()),
});

/** What `install` did. Anyone may read it, so it holds no secret. */
export type Manifest = v.InferOutput<typeof schema>;

export function installedRings(root = '/'): Manifest[] {
  return (unlessMissing(() => readdirSync(join(root, ETC_DIR))) ?? []).flatMap((name) => {
    const path = join(root, layoutOf(name).manifest);
    const stored = readJsonFile(path);
    if (stored === undefined) return [];
    if (v.is(schema, stored)) return [stored];
    throw new UserError(`${path} is not of this lobbyring's format; use the version that installed it`);
  });
}

/** The ring that was installed from this config, or that keeps its state in `dir`. */
export function findInstalled(config: { path: string; dir?: string }, root = '/'): Manifest | undefined {
  return installedRings(root).find(
    ({ name, source, dir }) => dir === config.dir || [source, join(root, layoutOf(name).config)].includes(config.path),
  );
}
