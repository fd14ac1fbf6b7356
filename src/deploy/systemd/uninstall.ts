import { existsSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { loadRing } from '../../config/ring.ts';
import { lockState } from '../../control/lock.ts';
import { UserError, unlessMissing } from '../../errors.ts';
import { asOwnerOf } from '../../process/owner.ts';
import { layoutOf, UNIT_DIR } from './layout.ts';
import { findInstalled, installedRings, type Manifest } from './manifest.ts';
import { readmitLobby } from './removal.ts';
import { type Options, perform, removeStep, type Step } from './steps.ts';
import { requireSystemd, stopLoaded, systemctl } from './systemctl.ts';

/** The config need not be whole, or exist any more. */
function ringOf(file: string, root: string): Manifest {
  const path = resolve(file);
  const found = findInstalled({ path }, root) ?? (existsSync(path) ? findInstalled(loadRing(path), root) : undefined);
  if (found) return found;
  const others = installedRings(root).map(({ name, source }) => `the ring "${name}" was installed from ${source}`);
  throw new UserError([`no ring was installed from ${path}`, ...others].join('\n'));
}

/** Drains a ring and takes it out of systemd. Its state directory, its account and the operator's files stay. */
export async function uninstall(file: string, options: Options): Promise<Manifest> {
  const live = options.root === undefined;
  const root = options.root ?? '/';
  if (live && !options.dryRun) requireSystemd('uninstall');
  const manifest = ringOf(file, root);
  const layout = layoutOf(manifest.name);
  const state = join(root, manifest.dir);
  // Lobbies that were removed may still be draining.
  const ids = (unlessMissing(() => readdirSync(state)) ?? []).filter((name) => /^\d+$/.test(name)).map(Number);
  const steps: Step[] = [];
  if (live) {
    const running = ids.filter((id) => lockState(join(state, `${id}/stat`)) === 'held');
    const units = manifest.files.filter((path) => dirname(path) === UNIT_DIR && !path.includes('@'));
    const stop = (): void => {
      stopLoaded([
        ...units.map((path) => basename(path)),
        ...manifest.units,
        ...ids.map((id) => layout.lobby(id, 'service')),
      ]);
      systemctl('reset-failed', `${layout.prefix}@*`, `${layout.mend('service')}*`, `${layout.sync('service')}*`);
    };
    const waits = running.length > 0 ? `, once players have left lobby ${running.join(', ')}` : '';
    steps.push({ says: `stop ${layout.target}${waits}`, run: stop });
  }
  const shims = existsSync(join(root, layout.shims)) ? [layout.shims] : [];
  steps.push(...[layout.enabled, ...manifest.files, ...shims].map((path) => removeStep(join(root, path))));
  const forget = (): void => {
    for (const id of ids) asOwnerOf(state, () => readmitLobby({ specdir: join(state, `${id}/spec`) }));
    if (live) systemctl('daemon-reload');
    for (const path of [layout.fingerprints, layout.manifest]) rmSync(join(root, path), { force: true });
    for (const dir of [join(root, layout.etc, 'profile'), join(root, layout.etc)]) {
      if (unlessMissing(() => readdirSync(dir))?.length === 0) rmdirSync(dir);
    }
  };
  await perform([...steps, { run: forget }], options);
  return manifest;
}
