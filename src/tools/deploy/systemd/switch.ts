import { setTimeout } from 'node:timers/promises';
import { UserError } from '../../../base/errors.ts';
import { called } from '../../../core/ring/explain.ts';
import { findHost } from '../../../run/host/find.ts';
import type { Manifest } from '../../../run/host/manifest.ts';
import { requestReload } from '../../../run/host/request.ts';
import { noteInside, type RunningNote, readNote } from '../../../run/host/running.ts';
import type { Deployment } from './deployment.ts';
import { gatherGames, quietLobbyUnits, releaseGames, removeVacatedUnits } from './handover.ts';
import type { Plan } from './plan.ts';
import type { RunningGame } from './running.ts';
import type { Step } from './steps.ts';
import { hasSystemd, stopLoaded, systemctl, unitStates } from './systemctl.ts';

const POLL = 250;

interface Switch {
  deployment: Deployment;
  plan: Plan;
  earlier: Manifest | undefined;
  games: RunningGame[];
  /** Whether a fingerprint differs from the last installation's. */
  changed(key: string): boolean;
  /** Units that are wanted no more. */
  gone: string[];
}

/** An `up` runs already. It, or the one that follows it, works out for itself what the new config asks of the lobbies. */
export function serviceGoesOn({ service, layout }: Deployment, earlier: Manifest | undefined): boolean {
  return service && earlier?.service === true && hasSystemd() && unitStates([layout.service])[0]?.pid !== 0;
}

/** What systemd has to do: `stop` while it still has the old files, and `start` once it has the new. */
export function switchSteps(change: Switch): Record<'stop' | 'start', Step[]> {
  const { deployment, plan, earlier, games, changed, gone } = change;
  const { layout, service } = deployment;
  const { units } = plan.manifest;
  const handsOver = service && earlier?.service === false;
  const goesOn = serviceGoesOn(deployment, earlier);
  const renews = goesOn && changed('up');
  if (handsOver || renews) checkTerminals(games);

  const stop: Step[] = [];
  if (handsOver) stop.push({ run: () => quietLobbyUnits(layout, games) });
  if (gone.length > 0) stop.push({ says: `stop ${gone.join(' ')}`, run: () => stopLoaded(gone) });
  if (!service && earlier?.service) stop.push({ run: () => removeVacatedUnits(layout) });

  const start: Step[] = [
    handsOver
      ? { says: `hand the running games over to ${layout.service}`, run: () => releaseGames(deployment) }
      : { run: () => systemctl('daemon-reload') },
    { run: () => stopLoaded(earlier?.units.filter((unit) => !units.includes(unit)) ?? []) },
    { says: earlier ? undefined : `start ${layout.target}`, run: () => startAll(layout.target, units) },
  ];
  if (handsOver) start.push({ run: () => gatherGames(layout) });
  if (renews) {
    start.push({
      says: `restart ${layout.service}; its games run on`,
      run: () => systemctl('restart', layout.service),
    });
  }
  if (service) start.push({ run: () => confirmRunning(deployment, goesOn && !renews) });
  if (changed('serve') && earlier?.units.includes(layout.serve) && units.includes(layout.serve)) {
    start.push({ says: `restart ${layout.serve}`, run: () => systemctl('restart', layout.serve) });
  }
  return { stop, start };
}

function checkTerminals(games: readonly RunningGame[]): void {
  const busy = games.filter(({ terminal, occupied }) => terminal && occupied).map(({ label }) => called(label));
  if (busy.length === 0) return;
  throw new UserError(
    `this change restarts lobbyring itself, and ${busy.join(', ')} runs on a terminal that the last release opened, which would close\n` +
      'nothing has changed; run this again when its players have left',
  );
}

function startAll(target: string, units: readonly string[]): void {
  const failed = unitStates(units).filter(({ active }) => active === 'failed');
  if (failed.length > 0) systemctl('reset-failed', ...failed.map(({ unit }) => unit));
  systemctl('start', target, ...units);
}

/** Waits until `up` runs the new config, and notes each ring that it could not start. */
async function confirmRunning(deployment: Deployment, reload: boolean): Promise<void> {
  const note = await untilRunning(deployment);
  if (reload) await requestReload(findHost(note.path));
  const { broken } = reload ? await untilRunning(deployment) : note;
  deployment.notes.push(...broken.map(({ name, fault }) => `${name} is not running: ${fault}`));
}

/** systemd counts the service as started before Node has read a line. */
async function untilRunning({ layout, rings }: Deployment): Promise<RunningNote> {
  const mainPid = (): number | undefined => unitStates([layout.service])[0]?.pid;
  for (const pid = mainPid(); pid && mainPid() === pid; await setTimeout(POLL)) {
    const note = rings.map(({ dir }) => readNote(noteInside(dir))).find((each) => each?.supervisor.pid === pid);
    if (note) return note;
  }
  throw new UserError(`${layout.service} does not stay up; "journalctl -u ${layout.service}" says why`);
}
