import {
  chmodSync,
  chownSync,
  existsSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import type { RingConfig } from '../../config/ring.ts';
import { readHistory } from '../../control/history.ts';
import { inspectRing, repairRing } from '../../control/links.ts';
import { lockState } from '../../control/lock.ts';
import { writeOrder } from '../../control/orders.ts';
import { readJsonFile } from '../../control/small-file.ts';
import { makeDirectory } from '../../directories.ts';
import { UserError, unlessMissing } from '../../errors.ts';
import { asOwnerOf } from '../../process/owner.ts';
import { buildShim } from '../../process/shim.ts';
import { checkPlace } from './conflicts.ts';
import { HOME_DIR, UNIT_DIR } from './layout.ts';
import type { Manifest } from './manifest.ts';
import { needsShim, type Plan, planInstall } from './plan.ts';
import { probeAccess } from './probe.ts';
import { reclaim } from './reclaim.ts';
import { memberAt, readmitLobby, removeLobby } from './removal.ts';
import { type Site, surveySite } from './site.ts';
import { makeOpenDirectory, type Options, perform, putFile, removeStep, type Step, writeStep } from './steps.ts';
import { requireSystemd, stopLoaded, systemctl, tool, unitStates } from './systemctl.ts';

interface Job {
  site: Site;
  plan: Plan;
  earlier: Manifest | undefined;
  root: string;
  /** The ring, with its state directory under `root`. */
  ring: RingConfig;
}

/** Installs a ring, or brings an installed one into line with its config. */
export async function install(config: RingConfig, options: Options): Promise<Site> {
  const live = options.root === undefined;
  const root = options.root ?? '/';
  if (live && !options.dryRun) requireSystemd('install');
  const site = surveySite(config, !live);
  const earlier = checkPlace(site, root);
  const moved = { ...config, dir: join(root, config.dir) };
  const ring = { ...moved, lobbies: config.lobbies.map(({ ring }) => memberAt(moved, ring.id)) };
  const busy = !earlier && ring.lobbies.find(({ statdir }) => lockState(statdir) === 'held');
  if (busy) throw new UserError(`lobby ${busy.ring.id} is running, perhaps under "lobbyring up"; end that first`);
  const shim = needsShim(ring) ? await prebuildShim(site, root, options.dryRun) : undefined;
  const job = { site, plan: planInstall(site, root, shim), earlier, root, ring };
  // The ring's account must be able to read what root writes for it. The state directory keeps others out.
  process.umask(0o022);
  const steps = live
    ? [...accountSteps(job), ...fileSteps(job, true), ...ringSteps(job), ...unitSteps(job), ...restartSteps(job)]
    : [...fileSteps(job, false), ...ringSteps(job)];
  await perform([...steps, { run: () => record(job) }], options);
  return site;
}

async function prebuildShim({ layout }: Site, root: string, dryRun: boolean): Promise<string> {
  const dir = dryRun ? mkdtempSync(join(tmpdir(), 'lobbyring-')) : join(root, layout.shims);
  try {
    makeOpenDirectory(dir);
    return join(layout.shims, basename(await buildShim(dir)));
  } finally {
    if (dryRun) rmSync(dir, { recursive: true });
  }
}

function hasAccount(user: string): boolean {
  try {
    return tool('id', '-u', user) !== '';
  } catch {
    return false;
  }
}

/** These come first, so that the sandbox can be tried before any unit or config is changed. */
function accountSteps({ site, plan }: Job): Step[] {
  const { user, layout, settings, config } = site;
  const steps: Step[] = [];
  if (!hasAccount(user)) {
    if (settings.user) throw new UserError(`${config.path}: systemd.user: there is no account "${user}"`);
    const line = plan.files.find(({ path }) => path === layout.account)?.text.trim() ?? '';
    steps.push({ says: `create the account ${user}`, run: () => tool('systemd-sysusers', '--inline', line) });
  }
  const probe = (): void => {
    makeStateDirectory(config.dir);
    const { uid, gid } = statSync(config.dir);
    tool('chown', `${user}:`, config.dir);
    try {
      site.notes.push(...probeAccess(site));
    } catch (error) {
      chownSync(config.dir, uid, gid);
      throw error;
    }
  };
  return [...steps, { run: probe }, { run: () => reclaim(config.dir, user) }];
}

function makeStateDirectory(dir: string): void {
  makeOpenDirectory(dirname(dir));
  makeDirectory(dir);
}

function fileSteps({ site, plan, earlier, root }: Job, live: boolean): Step[] {
  const { layout, user } = site;
  const giveToAccount = live ? (path: string) => void tool('chown', user, path) : undefined;
  // Noted first, so that `uninstall` can undo an installation that was cut short.
  const steps: Step[] = earlier ? [] : [{ run: () => putManifest(site, plan, root) }];
  for (const { path, text, secret } of plan.files) {
    steps.push(...writeStep(join(root, path), text, secret === true, giveToAccount));
  }
  const gone = earlier?.files.filter((path) => !plan.manifest.files.includes(path)) ?? [];
  const units = gone.filter((path) => dirname(path) === UNIT_DIR).map((path) => basename(path));
  if (live && units.length > 0) steps.push({ says: `stop ${units.join(' ')}`, run: () => stopLoaded(units) });
  steps.push(...gone.map((path) => removeStep(join(root, path))));
  const secrets = join(root, layout.syncEnvironment);
  if (plan.manifest.units.includes(layout.sync('path')) && !existsSync(secrets)) {
    const text = '# With no keys here, the instance role is used.\n#AWS_ACCESS_KEY_ID=\n#AWS_SECRET_ACCESS_KEY=\n';
    steps.push({ says: `write ${secrets}, for your S3 keys`, run: () => putFile(secrets, text, 0o600) });
  }
  for (const name of unlessMissing(() => readdirSync(join(root, layout.etc))) ?? []) {
    const path = join(root, layout.etc, name);
    const file = lstatSync(path);
    if (!name.endsWith('.env') || !file.isFile() || !(file.mode & 0o077)) continue;
    steps.push({ says: `close ${path} to all but its owner`, run: () => chmodSync(path, 0o600) });
  }
  const link = join(root, layout.enabled);
  if (!lstatSync(link, { throwIfNoEntry: false })) {
    const enable = (): void => {
      makeOpenDirectory(dirname(link));
      symlinkSync(join(UNIT_DIR, layout.target), link);
    };
    steps.push({ says: `enable ${layout.target}`, run: enable });
  }
  return steps;
}

function removedLobbies({ earlier, plan }: Job): number[] {
  return earlier?.lobbies.filter((id) => !plan.manifest.lobbies.includes(id)) ?? [];
}

function ringSteps(job: Job): Step[] {
  const { ring } = job;
  const steps = removedLobbies(job).map(
    (id): Step => ({
      says: `remove lobby ${id} once it is empty`,
      run: () => asOwnerOf(ring.dir, () => removeLobby(memberAt(ring, id), Date.now())),
    }),
  );
  const { faults } = inspectRing(ring);
  const link = (): void => {
    chmodSync(ring.dir, statSync(ring.dir).mode & 0o7770);
    makeDirectory(join(ring.dir, HOME_DIR));
    for (const lobby of ring.lobbies) readmitLobby(lobby);
    const { failures } = repairRing(ring);
    if (failures.length > 0) throw new UserError(failures.join('\n'));
  };
  const says = faults.length > 0 ? `link lobbies ${job.plan.manifest.lobbies.join(', ')} in ${ring.dir}` : undefined;
  const run = (): void => {
    makeStateDirectory(ring.dir);
    asOwnerOf(ring.dir, link);
  };
  return [...steps, { says, detail: faults.map(({ message }) => message), run }];
}

function unitSteps(job: Job): Step[] {
  const { site, plan, earlier } = job;
  const { layout } = site;
  const start = (): void => {
    stopLoaded(removedLobbies(job).map((id) => layout.lobby(id, 'path')));
    systemctl('daemon-reload');
    const failed = unitStates(plan.manifest.units).filter(({ active }) => active === 'failed');
    if (failed.length > 0) systemctl('reset-failed', ...failed.map(({ unit }) => unit));
    systemctl('start', layout.target, ...plan.manifest.units);
  };
  return [{ says: earlier ? undefined : `start ${layout.target}`, run: start }];
}

function readFingerprints({ site, root }: Job): Map<string, unknown> {
  return new Map(Object.entries(readJsonFile(join(root, site.layout.fingerprints)) ?? {}));
}

/** Worked out beforehand, so that a lobby which this installation starts is not restarted. */
function restartSteps(job: Job): Step[] {
  const { site, plan, earlier, ring } = job;
  const before = readFingerprints(job);
  const changed = (key: string | number): boolean => before.get(String(key)) !== plan.fingerprints[key];
  const steps: Step[] = [];
  for (const { ring: place, statdir, specdir } of ring.lobbies.filter(({ ring }) => changed(ring.id))) {
    const failed = readHistory(statdir).retryAt !== null;
    if (!failed && lockState(statdir) !== 'held') continue;
    const says = failed ? `try lobby ${place.id} again` : `restart lobby ${place.id} once it is empty`;
    steps.push({ says, run: () => asOwnerOf(ring.dir, () => writeOrder(specdir, 'restart', Date.now())) });
  }
  const { serve } = site.layout;
  if (changed('serve') && earlier?.units.includes(serve) && plan.manifest.units.includes(serve)) {
    steps.push({ says: `restart ${serve}`, run: () => systemctl('restart', serve) });
  }
  return steps;
}

function putManifest({ layout }: Site, { manifest }: Plan, root: string): void {
  putFile(join(root, layout.manifest), `${JSON.stringify(manifest, null, 2)}\n`, 0o644);
}

/** Last, so that an installation which was cut short is done in full by the next. */
function record(job: Job): void {
  const { site, plan, root } = job;
  // A removed lobby's is kept, as it may come back before it has drained. A digest could give a password away.
  const fingerprints = { ...Object.fromEntries(readFingerprints(job)), ...plan.fingerprints };
  putFile(join(root, site.layout.fingerprints), JSON.stringify(fingerprints), 0o600);
  putManifest(site, plan, root);
}
