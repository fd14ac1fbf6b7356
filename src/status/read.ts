import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { MemberConfig } from '../config/lobby.ts';
import type { RingConfig } from '../config/ring.ts';
import { readFlagDirectory } from '../control/flag-directory.ts';
import { readHistory } from '../control/history.ts';
import { inspectRing, watchedBy } from '../control/links.ts';
import { lockState } from '../control/lock.ts';
import { readProblems, SYNC_PROBLEM_FILE } from '../control/problems.ts';
import { readControls } from '../control/read.ts';
import { readScheduleNote } from '../control/schedule-note.ts';
import { readJsonFile, readSmallFile } from '../control/small-file.ts';
import { describeError, UserError } from '../errors.ts';
import { type Controls, isHolder, isSet } from '../lobby/controls.ts';
import { futureOrders } from '../lobby/explain.ts';
import type { LobbyReport } from '../lobby/report.ts';
import { readCpu } from '../process/cpu-time.ts';
import { type Identity, isRunning } from '../process/family.ts';
import { explainStart, explainStopped } from '../ring/explain.ts';
import { mayStart } from '../ring/start.ts';
import { formatTime } from '../text/time.ts';
import type { LobbyStatus, RingStatus } from './types.ts';

/** What `stat/status` holds. */
interface Posted extends Omit<LobbyReport, 'problems'> {
  identity?: Identity;
  meter?: unknown;
}

/** The ring as its files show it. It needs no supervisor, and changes nothing. */
export function readRingStatus(config: RingConfig, now = Date.now()): RingStatus {
  return {
    game: config.game.name,
    time: formatTime(now),
    lobbies: config.lobbies.map((lobby) => readLobbyStatus(lobby, now)),
    topology: existsSync(config.dir) ? inspectRing(config, now).faults.map(({ message }) => message) : [],
  };
}

export function readLobbyStatus(lobby: MemberConfig, now = Date.now()): LobbyStatus {
  const problems: string[] = [];
  const overrides = readFlagDirectory(lobby, {}, problems);
  const controls = readControls(lobby, problems);
  const supervised = isSupervised(lobby);
  const stopped: LobbyStatus = {
    lobby: lobby.ring.id,
    name: overrides.session ?? lobby.session,
    state: 'stopped',
    ready: false,
    occupied: false,
    supervised,
    locked: Boolean(overrides.password ?? lobby.password),
    leaving: false,
    who: [],
    boot: null,
    query: null,
    crash: null,
    address: null,
    players: 0,
    bots: 0,
    capacity: lobby.capacity,
    port: lobby.ring.port ?? null,
    arena: null,
    match: null,
    since: null,
    pid: null,
    watches: watchedBy(lobby) ?? null,
    holder: isHolder(controls, now),
    cpu: null,
    waits: [],
    problems: [...new Set([...problems, ...readProblems(lobby.statdir), ...syncProblem(lobby)])],
    drift: [],
  };
  const posted = readPosted(lobby.statdir);
  if (posted) {
    const { identity, meter, ...report } = posted;
    const running = { ...stopped, ...report, cpu: readCpu(meter) };
    if (supervised) return running;
    const waits = ['runs with no supervisor; the next one adopts it'];
    if (identity && isRunning(identity)) return { ...running, state: 'detached', waits };
  } else if (supervised && existsSync(join(lobby.statdir, 'up'))) {
    return { ...stopped, state: 'starting', waits: ['runs, but its status could not be written'] };
  }
  return { ...stopped, ...whyStopped(lobby, controls, supervised, now) };
}

export function isSupervised({ statdir }: MemberConfig): boolean {
  try {
    return lockState(statdir) === 'held';
  } catch (error) {
    throw new UserError(`cannot read ${statdir}: ${describeError(error)}; run this as the ring's user`);
  }
}

function readPosted(statdir: string): Posted | undefined {
  const isPosted = (value: unknown): value is Posted =>
    typeof value === 'object' && value !== null && 'waits' in value && Array.isArray(value.waits);
  const value = readJsonFile(join(statdir, 'status'));
  return isPosted(value) ? value : undefined;
}

function syncProblem({ logdir }: MemberConfig): string[] {
  try {
    const text = readSmallFile(join(logdir, SYNC_PROBLEM_FILE))?.text.trim();
    return text ? [text] : [];
  } catch {
    return [];
  }
}

function whyStopped(lobby: MemberConfig, controls: Controls, supervised: boolean, now: number): Partial<LobbyStatus> {
  const history = readHistory(lobby.statdir);
  const verdict = mayStart(controls, history, now);
  const later = futureOrders(controls, now);
  if (verdict.start) {
    return supervised
      ? { state: 'starting', waits: [explainStart(verdict.reason), ...later] }
      : { waits: ['should run, but has no supervisor yet', ...later] };
  }
  if (verdict.refusal === 'unneeded' && !existsSync(lobby.statdir)) return { waits: ['has not run yet', ...later] };
  const state = verdict.refusal === 'down' || verdict.refusal === 'failed' ? verdict.refusal : 'stopped';
  const stop = verdict.refusal === 'unneeded' && isSet(controls, 'stop', now, 'spec') ? 'stop is set; ' : '';
  const scheduled = state === 'down' ? readScheduleNote(lobby.flagdir) : undefined;
  const why = scheduled?.stands && scheduled.note.control === 'down' ? ' for scheduled downtime' : '';
  return { state, waits: [stop + explainStopped(verdict, history, now) + why, ...later], drift: history.drift ?? [] };
}
