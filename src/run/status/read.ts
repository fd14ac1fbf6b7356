import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describeError, UserError } from '../../base/errors.ts';
import { readJsonFile, readSmallFile } from '../../base/files.ts';
import { formatTime } from '../../base/text/time.ts';
import { peakOf } from '../../core/host/growth.ts';
import { type Controls, isHolder, isSet } from '../../core/lobby/controls.ts';
import { futureOrders } from '../../core/lobby/explain.ts';
import { explainStart, explainStopped } from '../../core/ring/explain.ts';
import type { History } from '../../core/ring/history.ts';
import { mayStart } from '../../core/ring/start.ts';
import { readBadStop } from '../../io/control/bad-stop.ts';
import { effectiveSettings } from '../../io/control/flag-directory.ts';
import { readHistory } from '../../io/control/history.ts';
import { inspectRing, watchedBy } from '../../io/control/links.ts';
import { LOCK_FILE, lockState } from '../../io/control/lock.ts';
import { readPeaks } from '../../io/control/peaks.ts';
import { readProblems, SYNC_PROBLEM_FILE } from '../../io/control/problems.ts';
import { readControls } from '../../io/control/read.ts';
import type { Answers, Posted } from '../../io/control/requests.ts';
import { readScheduleNote } from '../../io/control/schedule-note.ts';
import { readCpu } from '../../io/process/cpu-time.ts';
import { isRunning, members } from '../../io/process/family.ts';
import { availableMemory, memoryOf } from '../../io/process/memory.ts';
import { mayWrite } from '../../io/process/scripts.ts';
import { endpointText } from '../../io/wire/address.ts';
import { diskOf } from '../../io/world/disk.ts';
import { freeSpace } from '../../io/world/survey.ts';
import type { MemberConfig } from '../../setup/config/lobby.ts';
import type { RingConfig } from '../../setup/config/ring.ts';
import { readBackupStatus } from './backups.ts';
import { closingTime } from './closing.ts';
import { readJobs } from './jobs.ts';
import type { LobbyStateName } from './states.ts';
import type { LobbyStatus, RingStatus } from './types.ts';
import { readUpdateStatus } from './updates.ts';

const WAKES = 'starts when a player dials it';

/** What supervisors have said when asked, by stat directory. It is newer than any file. */
export type Told = ReadonlyMap<string, Answers['look']>;

/** False until `up` or `install` has made its links. An order or an update before then makes only some directories. */
export const wasLaidOut = ({ lobbies }: Pick<RingConfig, 'lobbies'>): boolean =>
  lobbies.some(({ statdir, specdir }) => existsSync(join(statdir, LOCK_FILE)) || existsSync(join(specdir, 'flag')));

/** The ring as its files show it. It needs no supervisor, and changes nothing. */
export function readRingStatus(config: RingConfig, now = Date.now(), told?: Told): RingStatus {
  return {
    game: config.game.name,
    time: formatTime(now),
    lobbies: config.lobbies.map((lobby) => readLobbyStatus(lobby, now, told?.get(lobby.statdir))),
    room: { budget: config.budget ?? null, available: availableMemory(), disk: freeSpace(config.dir) },
    topology: wasLaidOut(config)
      ? inspectRing(config, now).faults.map(({ lobby, text }) => `lobby ${lobby}: ${text}`)
      : [],
  };
}

export function readLobbyStatus(lobby: MemberConfig, now = Date.now(), told?: Answers['look']): LobbyStatus {
  const problems: string[] = [];
  const { session, password } = effectiveSettings(lobby, problems);
  const controls = readControls(lobby, problems, now);
  const history = readHistory(lobby.statdir);
  const supervised = isSupervised(lobby);
  const protocol = lobby.query && lobby.game.query?.protocol;
  const stopped: LobbyStatus = {
    lobby: lobby.ring.id,
    name: session,
    state: 'stopped',
    ready: false,
    occupied: false,
    supervised,
    locked: password !== '',
    leaving: false,
    closes: closingTime(controls, false, now),
    who: [],
    boot: history.boot === undefined ? null : history.boot / 1000,
    query: protocol ? { protocol, state: 'unasked' } : null,
    crash: null,
    address: addressOf(lobby, lobby.ring.port),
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
    memory: { now: null, peak: peakOf(readPeaks(lobby.statdir)) },
    backup: readBackupStatus(lobby, now),
    disk: diskOf(lobby),
    badStop: readBadStop(lobby.statdir),
    update: readUpdateStatus(lobby),
    jobs: readJobs(lobby.statdir),
    waits: [],
    problems: [...new Set([...problems, ...(told?.problems ?? readProblems(lobby.statdir)), ...syncProblem(lobby)])],
    drift: [],
  };
  const posted = told ? told.posted : readPosted(lobby.statdir);
  if (posted) {
    const { identity, token, strays, meter, ...report } = posted;
    const use = identity && memoryOf(identity, strays);
    const memory = use ? { now: use.now, peak: Math.max(use.peak, stopped.memory.peak ?? 0) } : stopped.memory;
    const running = { ...stopped, ...report, memory, cpu: readCpu(meter) };
    running.address = addressOf(lobby, running.port);
    running.closes = closingTime(controls, running.leaving, now);
    if (supervised) return running;
    const frozen = running.state === 'frozen';
    const waits = [
      `${frozen ? 'nobody can join, as it is frozen' : 'runs'} while lobbyring is not running; "lobbyring up" takes it over`,
    ];
    // A start script may have gone while its game still saves.
    if ((identity && isRunning(identity)) || (token && members({ token }).some(mayWrite)))
      return { ...running, state: 'detached', ready: running.ready && !frozen, waits };
  } else if (supervised && !told && existsSync(join(lobby.statdir, 'up'))) {
    return { ...stopped, state: 'starting', occupied: true, waits: ['runs, but its status could not be written'] };
  }
  return { ...stopped, ...whyStopped(lobby, stopped, controls, history, now) };
}

function addressOf({ address }: MemberConfig, port: number | null | undefined): string | null {
  return address && port ? endpointText({ host: address, port }) : null;
}

export function isSupervised({ statdir }: MemberConfig): boolean {
  try {
    return lockState(statdir) === 'held';
  } catch (error) {
    throw new UserError(`cannot read ${statdir}: ${describeError(error)}; run this as the user who runs the games`);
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

function whyStopped(
  lobby: MemberConfig,
  { supervised, watches }: LobbyStatus,
  controls: Controls,
  history: History,
  now: number,
): Partial<LobbyStatus> {
  const verdict = mayStart(controls, history, now, { knocked: false, sleeps: lobby.sleep > 0 });
  const said = (state: LobbyStateName, ...why: string[]): Partial<LobbyStatus> => ({
    state,
    waits: [...why, ...futureOrders(controls, now)],
    drift: history.drift ?? [],
    crash: history.crash ?? null,
  });
  if (!wasLaidOut({ lobbies: [lobby] }) && (verdict.start || verdict.refusal === 'unneeded'))
    return said('stopped', 'has not run yet');
  const asleep = supervised && existsSync(join(lobby.statdir, 'asleep'));
  const waiting = supervised && verdict.start && readJsonFile(join(lobby.statdir, 'waiting'));
  if (typeof waiting === 'string') return asleep ? said('asleep', WAKES, waiting) : said('waiting', waiting);
  if (verdict.start) {
    // Under systemd's unit for each lobby, no supervisor runs until a moment later.
    return supervised ? said('starting', explainStart(verdict.reason)) : said('stopped', 'next to start');
  }
  if (asleep) return said('asleep', WAKES);
  const why = explainStopped(verdict, controls, history, now, watches ?? undefined);
  if (verdict.refusal === 'failed' || verdict.refusal === 'held') return said(verdict.refusal, why);
  if (verdict.refusal !== 'down') {
    const cause = supervised ? 'nothing listens at its port' : 'lobbyring is not running';
    if (lobby.sleep > 0 && watches === null) return said('stopped', `no player can wake it, as ${cause}`);
    return said('stopped', (isSet(controls, 'stop', now, 'spec') ? 'told to stop; ' : '') + why);
  }
  const scheduled = readScheduleNote(lobby.flagdir);
  return said('down', scheduled?.stands && scheduled.note.control === 'down' ? `${why} for scheduled downtime` : why);
}
