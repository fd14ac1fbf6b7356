import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { UserError } from '../../../base/errors.ts';
import { readJsonFile } from '../../../base/files.ts';
import { buildShim } from '../../../io/process/shim.ts';
import { checkHost } from '../../../run/host/check.ts';
import { findInstalled, hasMember, installations, type Manifest } from '../../../run/host/manifest.ts';
import { accessBeside } from '../../../run/host/running.ts';
import { type HostConfig, loadHost } from '../../../setup/config/host.ts';
import { systemdSettings } from '../../../setup/config/systemd.ts';
import { checkPlace } from './conflicts.ts';
import type { Deployment } from './deployment.ts';
import { chooseDesign } from './design.ts';
import { accountSteps, fileSteps, unitsIn } from './machine.ts';
import { needsShim, type Plan, planInstall } from './plan.ts';
import { orderSteps, stateStep, under } from './rings.ts';
import { runningGames } from './running.ts';
import { makeOpenDirectory, type Options, perform, putFile, removeStep, type Step } from './steps.ts';
import { switchSteps } from './switch.ts';
import { requireSystemd } from './systemctl.ts';

/** What `reload` does for an installed config. */
export async function reinstall(host: HostConfig, options: Omit<Options, 'root'>): Promise<void> {
  await install(host, { ...options, root: undefined }, 'reload');
}

/** Installs a host or a ring, or brings an installed one into line with its config. */
export async function install(given: HostConfig, options: Options, command = 'install'): Promise<void> {
  const { dryRun, say } = options;
  const live = options.root === undefined;
  const root = options.root ?? '/';
  if (live && !dryRun) requireSystemd(command);
  const { host, warnings } = await checkHost(hostToInstall(given, root));
  if (host.broken.length > 0) throw new UserError(host.broken.map(({ fault }) => fault).join('\n'));
  const earlier = installations(root).find(({ name }) => name === systemdSettings(host).name);
  const games = earlier && live ? runningGames(earlier) : [];
  const deployment = chooseDesign(host, earlier, games, !live);
  checkPlace(deployment, earlier, root);
  const shim = needsShim(deployment.lobbies) ? await prebuildShim(deployment, root, dryRun) : undefined;
  const plan = planInstall(deployment, root, shim);
  const before = new Map(Object.entries(readJsonFile(join(root, deployment.layout.fingerprints)) ?? {}));
  const changed = (key: string): boolean => before.get(key) !== plan.fingerprints[key];
  const gone = earlier?.files.filter((path) => !plan.manifest.files.includes(path)) ?? [];
  // Worked out beforehand, so that a lobby which this installation starts is not restarted.
  const orders = orderSteps(deployment, earlier, root, changed);
  const units = live ? switchSteps({ deployment, plan, earlier, games, changed, gone: unitsIn(gone) }) : undefined;
  // The account must be able to read what root writes for it. The state directories keep others out.
  process.umask(0o022);
  const steps = [
    live ? accountSteps(deployment, plan) : [],
    // Noted first, so that `uninstall` can undo an installation that was cut short.
    { run: () => putManifest(deployment, withFiles(earlier ?? plan.manifest, plan), root) },
    units?.stop ?? [],
    fileSteps(deployment, plan, root, live),
    live && !earlier ? closingSteps(deployment) : [],
    gone.map((path) => removeStep(join(root, path))),
    orders.resize,
    deployment.rings.map((ring) => stateStep(under(root, ring), deployment.service)),
    units ? [...units.start, ...orders.restart] : [],
    { run: () => record(deployment, plan, root, before) },
  ];
  await perform(steps.flat(), options);
  for (const note of [...warnings, ...deployment.notes]) say(`note: ${note}`);
  if (dryRun) say('That was a dry run: nothing has changed.');
  else if (live) say(`${deployment.layout.target} runs as ${deployment.user}. See it with "sudo lobbyring status".`);
}

/** Games could have written the invitations that `up` went by, so those are not taken over. Nor is the page opened to all. */
function closingSteps({ host, layout }: Deployment): Step[] {
  if (!existsSync(join(accessBeside(host.path), 'users.json')) || existsSync(layout.users)) return [];
  const says = 'close the dashboard to strangers; invite its moderators again, with "sudo lobbyring invite"';
  return [{ says, run: () => putFile(layout.users, JSON.stringify({ version: 1, users: [] }), 0o644) }];
}

/** A ring that was installed with its host is not to replace the host. */
function hostToInstall(given: HostConfig, root: string): HostConfig {
  const installed = findInstalled({ path: given.path }, root);
  const isMember = installed && hasMember(installed, given.path) && existsSync(installed.source);
  return isMember ? loadHost(installed.source) : given;
}

async function prebuildShim({ layout }: Deployment, root: string, dryRun: boolean): Promise<string> {
  const dir = dryRun ? mkdtempSync(join(tmpdir(), 'lobbyring-')) : join(root, layout.shims);
  try {
    makeOpenDirectory(dir);
    return join(layout.shims, basename(await buildShim(dir)));
  } finally {
    if (dryRun) rmSync(dir, { recursive: true });
  }
}

function withFiles(manifest: Manifest, plan: Plan): Manifest {
  return { ...manifest, files: [...new Set([...manifest.files, ...plan.manifest.files])] };
}

function putManifest({ layout }: Deployment, manifest: Manifest, root: string): void {
  putFile(join(root, layout.manifest), `${JSON.stringify(manifest, null, 2)}\n`, 0o644);
}

/** Last, so that an installation which was cut short is done in full by the next. */
function record(deployment: Deployment, plan: Plan, root: string, before: Map<string, unknown>): void {
  // A removed lobby's is kept, as it may come back before it has drained. A digest could give a password away.
  const fingerprints = { ...Object.fromEntries(before), ...plan.fingerprints };
  putFile(join(root, deployment.layout.fingerprints), JSON.stringify(fingerprints), 0o600);
  putManifest(deployment, plan.manifest, root);
}
