import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../../../base/errors.ts';
import { effectiveSettings } from '../../../io/control/flag-directory.ts';
import { packagePath } from '../../../package.ts';
import { seenByGame } from '../../../run/host/changes.ts';
import { HOME_DIR } from '../../../run/host/installed.ts';
import type { Manifest } from '../../../run/host/manifest.ts';
import { isBackedUp } from '../../../run/status/backups.ts';
import { hasSource } from '../../../run/status/updates.ts';
import { parseListen } from '../../../setup/config/listen.ts';
import type { MemberConfig } from '../../../setup/config/lobby.ts';
import { hasJobs } from '../../../setup/config/ring.ts';
import { hasBuckets, loadSync } from '../../../setup/config/sync.ts';
import { webhooks } from '../../../setup/config/webhook.ts';
import type { Deployment } from './deployment.ts';
import { SYNC_GROUP, UNIT_DIR, WEB_GROUP } from './layout.ts';
import { takeSnapshot } from './snapshot.ts';
import type { PlannedFile } from './steps.ts';
import { word } from './units/file.ts';
import type { UnitFiles } from './units/parts.ts';
import { AFTER_UP } from './units/service.ts';
import { allUnits, type Features } from './units/target.ts';

/** All that `install` wants on the machine. */
export interface Plan {
  files: PlannedFile[];
  /** The account and the group to make, as lines for systemd-sysusers. */
  accounts: { kind: 'account' | 'group'; name: string; line: string }[];
  manifest: Manifest;
  /** A digest of all that is read only at a start: by `up`, its `games`, `serve`, and a lobby's own unit by its directory. */
  fingerprints: Record<string, string>;
}

const read = (path: string): string | undefined => unlessMissing(() => readFileSync(path, 'utf8'));

export function needsShim(lobbies: readonly MemberConfig[]): boolean {
  return lobbies.some((lobby) => parseListen(effectiveSettings(lobby).listen).rewrite);
}

function featuresOf({ host, rings, layout }: Deployment, root: string): Omit<Features, 'shim'> {
  const hooks = rings.flatMap((ring) => webhooks(ring)).length > 0 ? 'webhooks' : undefined;
  const variables = read(join(root, layout.syncEnvironment)) ?? '';
  return {
    jobs: rings.some((ring) => hasJobs(ring) || ring.lobbies.some((each) => isBackedUp(each) || hasSource(each))),
    sync: rings.map((ring) => loadSync(ring, {})).some(hasBuckets) || /^\s*SNAPGS_SYNC_\w+BUCKET=/m.test(variables),
    serve: host.sections.web === undefined ? hooks : 'dashboard',
  };
}

export function planInstall(deployment: Deployment, root: string, shim: string | undefined): Plan {
  const { host, rings, copies, lobbies, layout, settings, user, service, leaving } = deployment;
  const features = { ...featuresOf(deployment, root), shim };
  const units = allUnits(deployment, features);
  const snapshot = takeSnapshot(deployment);
  const accounts: Plan['accounts'] = [];
  const home = word(join(rings[0].dir, HOME_DIR));
  if (!settings.user) accounts.push({ kind: 'account', name: user, line: `u ${user} - "Game lobbies" ${home}` });
  if (features.sync) accounts.push({ kind: 'group', name: SYNC_GROUP, line: `g ${SYNC_GROUP} -` });
  if (features.serve === 'dashboard') accounts.push({ kind: 'group', name: WEB_GROUP, line: `g ${WEB_GROUP} -` });
  const files: PlannedFile[] = [
    ...(accounts.length > 0 ? [{ path: layout.account, text: accounts.map(({ line }) => `${line}\n`).join('') }] : []),
    ...snapshot,
    ...(service ? [{ path: layout.afterUp, text: AFTER_UP }] : []),
    ...Object.entries(units.files).map(([name, text]) => ({ path: join(UNIT_DIR, name), text })),
  ];
  return {
    files,
    accounts,
    fingerprints: fingerprintsOf(deployment, root, snapshot, units.files),
    manifest: {
      version: 2,
      name: settings.name,
      source: host.path,
      lone: host.lone,
      service,
      user,
      rings: rings.map((ring, index) => ({
        name: ring.name,
        source: ring.path,
        copy: copies[index]?.path ?? layout.config,
        dir: ring.dir,
        lobbies: ring.lobbies.map((lobby) => lobby.ring.id),
      })),
      leaving,
      ports: lobbies.flatMap(({ ring }) => ring.port ?? []),
      units: units.wanted,
      files: files.map(({ path }) => path),
    },
  };
}

function fingerprintsOf(deployment: Deployment, root: string, snapshot: PlannedFile[], units: UnitFiles) {
  const { layout, copies, service, settings } = deployment;
  const digest = (...parts: unknown[]): string => createHash('sha256').update(JSON.stringify(parts)).digest('hex');
  const bundles = readdirSync(packagePath('dist')).flatMap((name) => (name.endsWith('.cjs') ? `dist/${name}` : []));
  const code = digest(['package.json', ...bundles].map((file) => read(packagePath(file))));
  const variables = read(join(root, layout.gamesEnvironment));
  const lobbies = (service ? [] : copies).flatMap((ring) =>
    ring.lobbies.map((lobby) => {
      const own = ['env', 'hosts'].map((type) => read(join(root, layout.etc, `${lobby.ring.id}.${type}`)));
      return [lobby.ring.dir, digest(seenByGame(ring, lobby), code, units[layout.lobby('', 'service')], own)];
    }),
  );
  return {
    ...Object.fromEntries(lobbies),
    up: digest(code, units[layout.service], variables),
    games: digest(variables, settings.readable, settings.writable),
    serve: digest(code, snapshot, units[layout.serve]),
  };
}
