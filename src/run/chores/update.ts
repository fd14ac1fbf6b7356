import { describeError, orNothing, UserError } from '../../base/errors.ts';
import { SECOND } from '../../base/text/duration.ts';
import type { Leap, Present } from '../../core/world/versions.ts';
import { isOutside, leapTo, pinOf } from '../../core/world/versions.ts';
import { readHistory } from '../../io/control/history.ts';
import { startVerdict } from '../../io/control/read.ts';
import type { Standing } from '../../io/sources/installer.ts';
import { readSourceNote } from '../../io/sources/note.ts';
import type { Offer } from '../../io/sources/source.ts';
import { listArchives } from '../../io/world/archive-names.ts';
import { readKnownWorld } from '../../io/world/known.ts';
import { archivesOf } from '../../setup/config/backup.ts';
import type { MemberConfig } from '../../setup/config/lobby.ts';
import { isSupervised, readLobbyStatus } from '../status/read.ts';
import { STATES } from '../status/states.ts';
import { settingsPrint, trialOf } from '../status/updates.ts';
import { backUpFirst } from './backup.ts';
import { Skipped, type Target } from './chore.ts';
import { follow, needsSupervisor } from './follow.ts';
import { withHold } from './hold.ts';
import { type Installing, noteIn, runsJava, withInstaller } from './installing.ts';
import { backupKey, mend, mendAloud, type RolledBack, retryFailed } from './roll-back.ts';

/** A game that is being started may show in no file for a moment. */
const BETWEEN_STATES = 5 * SECOND;

export interface Updating {
  /** `check` only looks. `unasked` is the schedule's: it gives up while anyone is on, and takes no risk. */
  mode: 'asked' | 'check' | 'unasked';
  within?: number | undefined;
  /** Whether the operator takes a step that the world cannot take back. Without this, they do not. */
  leaps?(question: string): Promise<boolean>;
  /** Throws unless the operator accepts the terms at this address. */
  accept?(licence: string): Promise<void>;
}

export interface Updated {
  /** `available` is a version that `check` has found. `untried` is one whose game has not run yet. */
  outcome: 'current' | 'available' | 'installed' | 'updated' | 'untried' | 'rolled back';
  /** The names of the version that was there, if that is known, and of the one that it is about. */
  before: string | null;
  after: string | null;
  /** A further version, which has to be asked for. */
  offered: string | null;
  /** What the game still needs of the system, each with the command that installs it. */
  lacks: string[];
  rolledBack?: RolledBack & { how: string | null };
}

const nameOf = (present: Present): string | null => (typeof present === 'object' ? present.name : null);

const QUESTIONS: Record<Leap, (from: string | null, to: string) => string> = {
  release: (from, to) => `Move its world from ${from} to ${to}? Players, mods and plugins need that release too.`,
  older: (from, to) => `Go from ${from} back to ${to}? An older release may damage the world, or refuse it.`,
  unknown: (_, to) => `Put ${to} in place of the game that is there, whose version is not known?`,
};

/** The version to have, and a later one that has not been asked for. */
async function choose(
  { installer, source }: Installing,
  { present, hasBuilds }: Standing,
  { leaps }: Updating,
): Promise<{ offer: Offer | undefined; offered: string | null }> {
  const pin = pinOf(source.version);
  const newest = await installer('find', pin ?? null);
  const series = isOutside(newest, source.version) && source.version;
  const within = series ? await installer('findInSeries', series, newest) : null;
  if (present === 'none' && within) return { offer: within, offered: newest.name };
  if (present === 'none' && series)
    throw new UserError(
      `the newest release is ${newest.name}, and none of ${series} is listed; set source.version to one by its full name`,
    );
  const leap = leapTo(newest, present, source.version);
  // A maker that withdraws a release takes no world back with it.
  const isBehind = leap === 'older' && !pin;
  if (!leap || (!isBehind && (await leaps?.(QUESTIONS[leap](nameOf(present), newest.name)))))
    return { offer: newest, offered: null };
  if (within && !leapTo(within, present, source.version))
    return { offer: within, offered: isBehind ? null : newest.name };
  const offer = hasBuilds && !pin && typeof present === 'object' ? await installer('find', present.release) : undefined;
  return { offer, offered: isBehind ? null : newest.name };
}

const hasNeverRun = ({ statdir, ring }: MemberConfig): boolean =>
  !readKnownWorld(statdir) && listArchives(archivesOf(ring.backup, ring.id)).length === 0;

/** Waits for the players, backs the worlds up, and puts the staged version in. `returns` says that a game starts now. */
async function swap(
  job: Installing,
  name: string,
  replaces: boolean,
  how: Updating,
): Promise<{ lacks: string[]; returns: boolean }> {
  const { installer, note, lobbies } = job;
  const terms = {
    why: 'update',
    within: how.within,
    ...(how.mode === 'unasked' && { yields: 'giving up' as const }),
  } as const;
  const result = await withHold(job, terms, async (held) => {
    if (held.unfinished) {
      throw new UserError(
        'its game was killed as it saved, or earlier work was cut short, so it is not updated; "lobbyring status" says what to do',
      );
    }
    const backups = (await backUpFirst(job, held, 'update')).map(([lobby, id]) => [backupKey(lobby), id]);
    const at = Date.now();
    for (const lobby of lobbies) {
      const crash = readLobbyStatus(lobby).crash?.at ?? null;
      noteIn([lobby], { changing: true, trial: replaces ? { at, crash } : null });
    }
    held.beginChanges();
    const refusal = await installer('apply', Object.fromEntries(backups), at);
    held.endChanges();
    if (refusal) throw new UserError(`${refusal}; the game is as it was`);
    note({ installed: name, waiting: null, rolledBack: null });
    const returns = lobbies.some((lobby) => {
      const { comeback, retryAt } = readHistory(lobby.statdir);
      return comeback || (retryAt !== null && isSupervised(lobby));
    });
    return { returns, lacks: await installer('settle', lobbies.every(hasNeverRun)) };
  });
  note({ changing: false });
  await retryFailed(job);
  return result;
}

/** Until a game is ready or has failed, or none is about to run. */
async function awaitTrial({ lobbies, signal, onProgress }: Installing, name: string): Promise<void> {
  const expectSupervisor = needsSupervisor();
  let seenAt = performance.now();
  await follow(lobbies, signal, () => {
    if (trialOf(lobbies) !== 'open') return true;
    const statuses = lobbies.map((lobby) => readLobbyStatus(lobby));
    const isComing =
      statuses.some(({ state }) => STATES[state].active) ||
      lobbies.some((lobby) => startVerdict(lobby, Date.now()).start);
    if (isComing) seenAt = performance.now();
    onProgress(`starting ${name}`);
    expectSupervisor(!statuses.some(({ supervised }) => supervised) && lobbies[0]);
    return performance.now() - seenAt > BETWEEN_STATES || undefined;
  }).catch((error: unknown) => (error instanceof UserError ? undefined : Promise.reject(error)));
}

async function bringUpToDate(job: Installing, how: Updating): Promise<Updated> {
  const { installer, note, lobby, source } = job;
  const { mode } = how;
  if (mode !== 'check') await mendAloud(job);
  const standing = await installer('standing');
  const { present, foreign, licence } = standing;
  const before = nameOf(present);
  const jar = lobby.exe.includes('-jar') ? lobby.exe[lobby.exe.indexOf('-jar') + 1] : undefined;
  if (jar && !/(?:^|\/)server\.jar$/.test(jar))
    throw new UserError(
      `its command runs ${jar}, and updates go to server.jar; rename the file, and change the command`,
    );

  const { offer, offered } = await choose(job, standing, how);
  const isNew = offer !== undefined && (offer.name !== before || foreign);
  const refused = readSourceNote(lobby.statdir).rolledBack?.name === offer?.name;
  const isSafe = present !== 'none' && !foreign && !licence && !refused;
  const after = isNew ? offer.name : before;
  const result = { before, after, offered, lacks: [] };
  const [waiting, asking] = !isNew
    ? [null, offered]
    : isSafe
      ? [after, offered]
      : [null, refused ? offered : (offered ?? after)];
  note({ installed: before, waiting, offered: asking, failure: null });
  if (mode === 'check' || (mode === 'unasked' && !(isNew && isSafe)))
    return {
      ...result,
      offered: mode === 'check' ? offered : asking,
      outcome: isNew && mode === 'check' ? 'available' : 'current',
    };

  const java = offer && (await installer('javaFault', offer));
  if (java && isNew && runsJava(lobby)) throw new UserError(java);
  if (licence) {
    if (!how.accept) throw new UserError(`its licence, at ${licence}, has not been accepted`);
    await how.accept(licence);
    await installer('acceptLicence');
  }
  const withJava = (lacks: string[]): string[] => [...lacks, ...(java && runsJava(lobby) ? [java] : [])];
  if (!isNew) return { ...result, outcome: 'current', lacks: withJava(await installer('settle', false)) };
  if (java) job.onProgress(`unless its start script has a Java of its own, ${java}`);

  const replaces = present !== 'none';
  if (mode === 'asked') job.onProgress(`fetching ${offer.name} from ${source.from}`);
  const name = await installer('stage', offer, before, replaces);
  // As when Steam names a build before it serves it.
  if (name === before && !foreign) {
    note({ waiting: null });
    return { ...result, after: before, outcome: 'current' };
  }
  const { lacks, returns } = await swap(job, name, replaces, how);
  const done = { ...result, after: name, lacks };
  note({ offered });
  if (!replaces) return { ...done, outcome: 'installed' };
  if (mode === 'unasked' || !returns) return { ...done, outcome: 'untried' };
  await awaitTrial(job, name);
  const rolledBack = await mend(job);
  if (rolledBack) return { ...done, outcome: 'rolled back', rolledBack };
  return { ...done, outcome: trialOf(job.lobbies) === 'passed' ? 'updated' : 'untried' };
}

/**
 * Installs a lobby's game, or brings it up to date, and puts nobody out. A version that does not get ready is rolled
 * back: by this if the game was running, and otherwise by the supervisor when it next starts.
 */
export function update(target: Target, how: Updating): Promise<Updated> {
  return withInstaller(target, how.mode !== 'unasked', async (job) => {
    const checked = (): object => ({ checkedAt: Date.now(), checkedFor: settingsPrint(job.source) });
    try {
      const result = await bringUpToDate(job, how);
      orNothing(() => job.note({ ...checked(), failure: result.lacks[0] ?? null }));
      return result;
    } catch (error) {
      // Whoever has asked is told, and needs no reminder.
      const failure = how.mode === 'unasked' && !(error instanceof Skipped) ? describeError(error).slice(0, 500) : null;
      if (!target.signal.aborted) orNothing(() => job.note({ ...checked(), failure }));
      throw error;
    }
  });
}
