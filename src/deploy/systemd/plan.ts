import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseListen } from '../../config/listen.ts';
import type { RingConfig } from '../../config/ring.ts';
import { loadSchedule } from '../../config/schedule.ts';
import { hasBuckets, loadSync } from '../../config/sync.ts';
import { webSettings } from '../../config/web.ts';
import { webhooks } from '../../config/webhook.ts';
import { readFlagDirectory } from '../../control/flag-directory.ts';
import { unlessMissing } from '../../errors.ts';
import { packagePath } from '../../package.ts';
import { HOME_DIR, UNIT_DIR } from './layout.ts';
import type { Manifest } from './manifest.ts';
import type { Site } from './site.ts';
import { takeSnapshot } from './snapshot.ts';
import { word } from './unit-file.ts';
import { type Features, ringUnits } from './units.ts';

export interface PlannedFile {
  path: string;
  text: string;
  /** May hold a password, so it is never shown, and only the ring's account can read it. */
  secret?: true;
}

/** All that `install` wants on the host. */
export interface Plan {
  files: PlannedFile[];
  manifest: Manifest;
  /** For each lobby, and for `serve`: a digest of all that it reads only at its start. */
  fingerprints: Record<string, string>;
}

export function needsShim(config: RingConfig): boolean {
  return config.lobbies.some((lobby) => parseListen(readFlagDirectory(lobby, {}, []).listen ?? lobby.listen).rewrite);
}

/** Every table is checked here, so that no unit is the first to find a mistake. */
function featuresOf({ config, layout }: Site, root: string): Omit<Features, 'shim'> {
  loadSchedule(config);
  webSettings(config);
  const hooks = webhooks(config).length > 0 ? 'webhooks' : undefined;
  const variables = unlessMissing(() => readFileSync(join(root, layout.syncEnvironment), 'utf8')) ?? '';
  return {
    sync: hasBuckets(loadSync(config, {})) || /^\s*SNAPGS_SYNC_\w+BUCKET=/m.test(variables),
    serve: config.sections.web === undefined ? hooks : 'dashboard',
  };
}

export function planInstall(site: Site, root: string, shim: string | undefined): Plan {
  const { config, layout, settings, user } = site;
  const units = ringUnits(site, { ...featuresOf(site, root), shim });
  const found = config.lobbies.some(({ exe }) => exe.length === 0);
  const snapshot = takeSnapshot(
    config,
    layout,
    found ? site.programs.find((file) => file.endsWith('.x86_64')) : undefined,
  );
  const account = `u ${user} - "Game lobbies" ${word(join(config.dir, HOME_DIR))}\n`;
  const files: PlannedFile[] = [
    ...(settings.user ? [] : [{ path: layout.account, text: account }]),
    ...(snapshot.profile ? [snapshot.profile] : []),
    { path: layout.config, text: snapshot.config, secret: true },
    ...Object.entries(units.files).map(([name, text]) => ({ path: join(UNIT_DIR, name), text })),
  ];
  const read = (path: string): string | undefined => unlessMissing(() => readFileSync(path, 'utf8'));
  const code = ['dist/cli.cjs', 'package.json'].map((file) => read(packagePath(file)));
  const profile = snapshot.profile?.text ?? read(packagePath(`profiles/${config.game.name}.toml`));
  const digest = (...parts: unknown[]): string =>
    createHash('sha256')
      .update(JSON.stringify([code, parts]))
      .digest('hex');
  const lobbies = config.lobbies.map((lobby) => {
    const extras = ['env', 'hosts'].map((type) => read(join(root, layout.etc, `${lobby.ring.id}.${type}`)));
    return [lobby.ring.id, digest({ ...lobby, game: profile }, extras, units.files[layout.lobby('', 'service')])];
  });
  return {
    files,
    fingerprints: { ...Object.fromEntries(lobbies), serve: digest(snapshot, units.files[layout.serve]) },
    manifest: {
      version: 1,
      name: settings.name,
      source: config.path,
      dir: config.dir,
      user,
      lobbies: config.lobbies.map(({ ring }) => ring.id),
      ports: config.lobbies.flatMap(({ ring }) => ring.port ?? []),
      units: units.wanted,
      files: files.map(({ path }) => path),
    },
  };
}
