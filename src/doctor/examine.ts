import { existsSync } from 'node:fs';
import { loadRing, type RingConfig } from '../config/ring.ts';
import { inspectRing } from '../control/links.ts';
import { clearStats, currentStats } from '../control/stats.ts';
import { reclaim } from '../deploy/systemd/reclaim.ts';
import { hasSystemd } from '../deploy/systemd/systemctl.ts';
import { describeError, UserError } from '../errors.ts';
import { findHost } from '../host/find.ts';
import { findInstalled, installedCopy, type Manifest } from '../host/manifest.ts';
import { asOwnerOf } from '../process/owner.ts';
import { isSupervised, readRingStatus } from '../status/read.ts';
import type { RingStatus } from '../status/types.ts';
import { formatTime } from '../text/time.ts';
import type { Finding } from './finding.ts';
import { isServing, parts } from './shape.ts';
import { unitFindings } from './units.ts';

export interface Examination {
  status: RingStatus;
  installed: Manifest | undefined;
  /** The first lobby's directory. Repairs are made as its owner. */
  home: string;
  findings: Finding[];
  /** Worth knowing, but no fault. */
  notes: string[];
}

export async function examine(given: RingConfig): Promise<Examination> {
  const installed = hasSystemd() ? findInstalled(given) : undefined;
  if (installed && process.getuid?.() !== 0) {
    throw new UserError('this ring runs under systemd, and only root can see all of it; run "sudo lobbyring doctor"');
  }
  // The ring that runs is the one that was installed, whatever the config says by now.
  const config = installed
    ? loadRing(installed.rings.find(({ dir }) => dir === given.dir)?.copy ?? installedCopy(installed.name))
    : given;
  const status = readRingStatus(config);
  const home = config.lobbies[0]?.ring.dir ?? config.dir;
  if (!installed && !existsSync(config.dir)) {
    return { status, installed, home, findings: [], notes: [`this ring has not run yet: there is no ${config.dir}`] };
  }
  const findings: Finding[] = [...inspectRing(config).faults];
  const groups = parts(status.lobbies);
  if (groups.length > 1) {
    findings.push({ message: `the ring is split into ${groups.map((ids) => `(${ids.join(', ')})`).join(' and ')}` });
  }
  findings.push(...staleStats(config, status), ...(installed ? unitFindings(config, installed) : []));
  if (!status.lobbies.some(isServing) && status.lobbies.some(({ state }) => state === 'failed')) {
    findings.push({ message: 'no lobby is in service; "lobbyring logs LOBBY" may say why' });
  }
  const notes = status.lobbies.flatMap(({ lobby, state, waits, problems }) =>
    [...(state === 'failed' ? waits.slice(0, 1) : []), ...problems].map((note) => `lobby ${lobby}: ${note}`),
  );
  if (installed) notes.push(...findHost(given.path).warnings);
  return { status, installed, home, findings, notes: [...notes, ...(await scheduleNotes(config))] };
}

function staleStats(config: RingConfig, status: RingStatus): Finding[] {
  return config.lobbies.flatMap((lobby, index) => {
    const names = currentStats(lobby.statdir);
    if (names.length === 0 || isSupervised(lobby) || status.lobbies[index]?.state === 'detached') return [];
    return {
      message: `lobby ${lobby.ring.id}: has stale stat files, which no supervisor keeps: ${names.slice(0, 8).join(', ')}`,
      mend: () => void (isSupervised(lobby) || clearStats(lobby.statdir)),
    };
  });
}

async function scheduleNotes(config: RingConfig): Promise<string[]> {
  if (config.sections.schedule === undefined) return [];
  const schedule = (await import('../config/schedule.ts')).loadSchedule(config);
  if (!schedule) return [];
  const { periodAt } = await import('../ring/schedule.ts');
  const words = { downtime: 'downtime', warm: 'warm hours', normal: 'normal hours' };
  const { kind, until } = periodAt(schedule, Date.now());
  const next =
    until === undefined ? 'always' : `until ${formatTime(until)}, then ${words[periodAt(schedule, until).kind]}`;
  return [`the schedule has ${words[kind]} ${next}`];
}

export interface Treated {
  message: string;
  failure?: string;
}

export function treat({ findings, installed, home }: Examination): Treated[] {
  for (const { dir } of installed?.rings ?? []) if (installed && existsSync(dir)) reclaim(dir, installed.user);
  return findings.flatMap(({ message, mend }): Treated[] => {
    try {
      if (mend) asOwnerOf(home, mend);
      return mend ? [{ message }] : [];
    } catch (error) {
      return [{ message, failure: describeError(error) }];
    }
  });
}
