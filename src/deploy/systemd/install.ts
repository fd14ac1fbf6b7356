import { chmodSync, existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { type HostConfig, loadHost, type NamedRing } from '../../config/host.ts';
import { systemdSettings } from '../../config/systemd.ts';
import { inspectRing, repairRing } from '../../control/links.ts';
import { readJsonFile } from '../../control/small-file.ts';
import { makeDirectory } from '../../directories.ts';
import { UserError } from '../../errors.ts';
import { checkHost } from '../../host/check.ts';
import { labelOf } from '../../host/lobbies.ts';
import { findInstalled, installations, type Manifest } from '../../host/manifest.ts';
import { applyChange, type Change, describeChange, memberAt, planRing, readmitLobby } from '../../host/plan.ts';
import { asOwnerOf } from '../../process/owner.ts';
import { buildShim } from '../../process/shim.ts';
import { checkPlace, stateDirectories } from './conflicts.ts';
import { type Deployment, needsService, surveyDeployment } from './deployment.ts';
import { HOME_DIR } from './layout.ts';
import { accountSteps, fileSteps, makeStateDirectory, unitsIn } from './machine.ts';
import { needsShim, type Plan, planInstall } from './plan.ts';
import { type RunningGame, runningGames } from './running.ts';
import { makeOpenDirectory, type Options, perform, putFile, removeStep, type Step } from './steps.ts';
import { serviceGoesOn, switchSteps } from './switch.ts';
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
  const { host, warnings } = await checkHost(wholeHost(given, root));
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
    earlier ? [] : { run: () => putManifest(deployment, plan, root) },
    units?.stop ?? [],
    fileSteps(deployment, plan, root, live),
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

/** A ring that was installed with its host is not to replace the host. */
function wholeHost(given: HostConfig, root: string): HostConfig {
  const installed = given.lone ? findInstalled({ path: given.path }, root) : undefined;
  const isMember = installed && !installed.lone && installed.source !== given.path && existsSync(installed.source);
  return isMember ? loadHost(installed.source) : given;
}

function chooseDesign(host: HostConfig, earlier: Manifest | undefined, games: RunningGame[], elsewhere: boolean) {
  // The service can run any config, and its games cannot be handed back.
  const stays = !needsService(host) && earlier?.service === true && games.some(({ occupied }) => occupied);
  const leaving = (earlier ? stateDirectories(earlier) : []).filter(
    (dir) => games.some((game) => game.dir === dir) && !host.rings.some((ring) => ring.dir === dir),
  );
  if (leaving.length > 0 && !earlier?.rings.some(({ dir }) => host.rings.some((ring) => ring.dir === dir))) {
    throw new UserError(
      `${host.path}: rings: none of those that run would be left; add the new ones first, and then remove the old`,
    );
  }
  const service = needsService(host) || stays;
  const deployment = surveyDeployment(host, { service, leaving: service ? leaving : [], elsewhere });
  if (stays) {
    deployment.notes.push(
      `players are on, so this stays one service; to give each lobby its own units, install again when nobody is`,
    );
  }
  return deployment;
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

/** The ring with its state directory under `root`. */
function under(root: string, ring: NamedRing, dir = ring.dir): NamedRing {
  const moved = { ...ring, dir: join(root, dir) };
  return { ...moved, lobbies: ring.lobbies.map((lobby) => memberAt(moved, lobby.ring.id)) };
}

/** The plan that `up` follows on a reload. A restart has to wait until the units have the new config. */
function orderSteps(
  deployment: Deployment,
  earlier: Manifest | undefined,
  root: string,
  changed: (key: string) => boolean,
): Record<'resize' | 'restart', Step[]> {
  if (!earlier) return { resize: [], restart: [] };
  const { host, rings, service } = deployment;
  // The one service is renewed under its games, which restart only for what they would notice.
  const all = service && changed('games');
  const leftToUp = !all && root === '/' && serviceGoesOn(deployment, earlier);
  const kept = rings.map((ring) => {
    const before = earlier.rings.find(({ dir }) => dir === ring.dir)?.lobbies ?? [];
    return { ring, changes: planRing(under(root, ring), before, (lobby) => all || changed(lobby.ring.dir)) };
  });
  const removed = earlier.rings
    .filter(({ dir }) => !rings.some((ring) => ring.dir === dir))
    .map((ring) => ({
      ring,
      changes: ring.lobbies.map(
        (id): Change => ({ kind: 'remove', lobby: memberAt(under(root, rings[0], ring.dir), id) }),
      ),
    }));
  const steps = (...kinds: Change['kind'][]): Step[] =>
    [...removed, ...kept].flatMap(({ ring, changes }) =>
      changes
        .filter(({ kind }) => kinds.includes(kind))
        .map((change) => ({
          says: describeChange(change, labelOf(host, ring, change.lobby.ring.id)),
          run: () => leftToUp || applyChange(change),
        })),
    );
  return { resize: steps('remove', 'add'), restart: steps('restart', 'retry') };
}

/** Closes a ring's state directory to others. `up` links its own lobbies, but path units need their links first. */
function stateStep(ring: NamedRing, service: boolean): Step {
  const faults = service ? [] : inspectRing(ring).faults;
  const prepare = (): void => {
    chmodSync(ring.dir, statSync(ring.dir).mode & 0o7770);
    makeDirectory(join(ring.dir, HOME_DIR));
    for (const lobby of ring.lobbies) readmitLobby(lobby);
    const failures = service ? [] : repairRing(ring).failures;
    if (failures.length > 0) throw new UserError(failures.join('\n'));
  };
  const ids = ring.lobbies.map((lobby) => lobby.ring.id);
  return {
    says: faults.length > 0 ? `link lobbies ${ids.join(', ')} in ${ring.dir}` : undefined,
    detail: faults.map(({ message }) => message),
    run() {
      makeStateDirectory(ring.dir);
      asOwnerOf(ring.dir, prepare);
    },
  };
}

function putManifest({ layout }: Deployment, { manifest }: Plan, root: string): void {
  putFile(join(root, layout.manifest), `${JSON.stringify(manifest, null, 2)}\n`, 0o644);
}

/** Last, so that an installation which was cut short is done in full by the next. */
function record(deployment: Deployment, plan: Plan, root: string, before: Map<string, unknown>): void {
  // A removed lobby's is kept, as it may come back before it has drained. A digest could give a password away.
  const fingerprints = { ...Object.fromEntries(before), ...plan.fingerprints };
  putFile(join(root, deployment.layout.fingerprints), JSON.stringify(fingerprints), 0o600);
  putManifest(deployment, plan, root);
}
