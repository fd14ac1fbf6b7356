import { relative } from 'node:path';
import { describeError, orNothing, UserError } from '../../base/errors.ts';
import { formatTime } from '../../base/text/time.ts';
import { readHistory } from '../../io/control/history.ts';
import { holdOn } from '../../io/control/hold.ts';
import type { Summary } from '../../io/sources/installer.ts';
import { readSourceNote } from '../../io/sources/note.ts';
import type { MemberConfig } from '../../setup/config/lobby.ts';
import { worldOf } from '../../setup/config/world.ts';
import { trialOf } from '../status/updates.ts';
import type { Target } from './chore.ts';
import { sharersOf, withHold } from './hold.ts';
import { type Installing, withInstaller } from './installing.ts';
import { giveOrder } from './orders.ts';
import { type Restored, swapIn } from './restore.ts';
import { describeRolledBack } from './sentences.ts';
import { type Keeper, withKeeper } from './world-worker.ts';

export interface RolledBack {
  from: string;
  /** Null if it is not known. */
  to: string | null;
  /** What has become of each world that the newer version had. */
  worlds: Restored[];
}

/** Names a lobby's backup in a change. It holds when the directory is moved. */
export const backupKey = (lobby: MemberConfig): string =>
  [lobby.ring.id, ...worldOf(lobby).map(({ path }) => relative(lobby.cwd, path))].join('\n');

interface World {
  target: Target;
  id: string;
}

function worldsOf(job: Installing, { backups }: Summary): World[] {
  const found = sharersOf(job, 'directory').flatMap((lobby) => {
    const id = backups[backupKey(lobby)];
    return id ? [[String(worldOf(lobby).map(({ path }) => path)), { target: { ...job, lobby }, id }] as const] : [];
  });
  if (found.length === 0 && Object.keys(backups).length > 0)
    throw new UserError('"world" has changed in its config since the update; put that back first');
  return [...new Map(found).values()];
}

/** Each backup is checked and unpacked beside its world, for as long as the work takes. */
function withStaged<T>(worlds: readonly World[], work: (staged: [Target, Keeper][]) => Promise<T>): Promise<T> {
  const [first, ...rest] = worlds;
  if (!first) return work([]);
  return withKeeper(first.target, async (keeper) => {
    await keeper('stage', first.id).catch((error: unknown) => {
      first.target.signal.throwIfAborted();
      throw new UserError(`backup ${first.id}, of its world before the update, cannot be had: ${describeError(error)}`);
    });
    return withStaged(rest, (staged) => work([[first.target, keeper], ...staged]));
  });
}

/** One that has given up need not wait for its next try. */
export async function retryFailed(job: Installing): Promise<void> {
  for (const lobby of job.lobbies.filter(({ statdir }) => readHistory(statdir).retryAt !== null))
    await giveOrder({ ...job, lobby }, { verb: 'restart', at: Date.now() });
}

/** `how` is what the game did, or null if the operator has asked. `stillDue` is asked once no game runs. */
async function undo(
  job: Installing,
  which: 'last' | 'undoing',
  change: Summary,
  how: string | null,
  { within, stillDue = () => true }: { within?: number | undefined; stillDue?(): boolean } = {},
): Promise<RolledBack | undefined> {
  const { installer, note } = job;
  const worlds = await withStaged(worldsOf(job, change), (staged) =>
    withHold(job, { why: 'update', within }, async (held) => {
      if (!stillDue()) return undefined;
      note({ changing: true, rolledBack: { name: change.after, at: Date.now(), how } });
      held.beginChanges();
      await installer('undo', which);
      const restored: Restored[] = [];
      // The files are not whole until the last world is back.
      for (const [target, keeper] of staged) restored.push(await swapIn(target, keeper, { ...held, endChanges() {} }));
      await installer('forget');
      orNothing(() => note({ installed: change.before, trial: null, waiting: null, failure: null }));
      held.endChanges();
      return restored;
    }),
  );
  if (!worlds) return undefined;
  note({ changing: false });
  await retryFailed(job);
  return { from: change.after, to: change.before, worlds };
}

/** Finishes what a kill has cut short, and ends a trial that has come to a verdict. Gives what it has rolled back. */
export async function mend(job: Installing): Promise<(RolledBack & { how: string | null }) | undefined> {
  const { installer, note, lobbies, lobby } = job;
  const { doing, undoing } = (await installer('standing')).changes;
  const noted = readSourceNote(lobby.statdir);
  if (undoing) {
    job.onProgress('finishing a rollback that was cut short');
    const how = noted.rolledBack?.how ?? null;
    const done = await undo(job, 'undoing', undoing, how);
    return done && { ...done, how };
  }
  if (doing || lobbies.some(({ specdir }) => holdOn(specdir, [])?.why === 'update')) {
    job.onProgress('finishing an update that was cut short');
    await withHold(job, { why: 'update' }, async (held) => {
      held.beginChanges();
      const refusal = await installer('finish');
      held.endChanges();
      if (refusal) job.onProgress(`${refusal}; the game is as it was`);
    });
  }
  const { present, changes } = await installer('standing');
  if (noted.changing)
    note({ changing: false, installed: typeof present === 'object' ? present.name : null, checkedAt: 0 });
  if (!noted.trial) return undefined;

  const trial = trialOf(lobbies);
  // A trial of a change that was never made must not undo the one before.
  if (trial === 'passed' || changes.last?.at !== noted.trial.at) return void note({ trial: null });
  if (trial === 'open') return undefined;
  job.onProgress(`${changes.last.after} did not get ready, as the game ${trial.how}; rolling back`);
  const done = await undo(job, 'last', changes.last, trial.how, { stillDue: () => trialOf(lobbies) !== 'passed' });
  return done && { ...done, how: trial.how };
}

/** Mends, and says what a rollback has made of the world, since nobody has asked for it. */
export async function mendAloud(job: Installing): Promise<void> {
  const back = await mend(job);
  for (const sentence of back ? describeRolledBack(back) : []) job.onProgress(sentence);
}

export interface Undoing {
  within?: number | undefined;
  /** Throws unless the operator agrees to lose the play since the update. */
  confirm(question: string): Promise<void>;
}

/** Puts the version from before the last update back, with the world as it was then. */
export function rollBack(target: Target, { within, confirm }: Undoing): Promise<RolledBack> {
  return withInstaller(target, true, async (job) => {
    const mended = await mend(job);
    if (mended) return mended;
    const { last } = (await job.installer('standing')).changes;
    if (!last?.replaces) throw new UserError('it has no earlier version to go back to');
    const since = `The world goes back to ${formatTime(last.at)} too`;
    const question =
      Object.keys(last.backups).length > 0
        ? `${since}, and the play since then is kept only as a backup.`
        : 'No world was backed up before the update, so the older version gets the world as it is now.';
    if (trialOf(job.lobbies) === 'passed')
      await confirm(`Go back to ${last.before ?? 'the earlier version'}? ${question}`);
    const done = await undo(job, 'last', last, null, { within });
    return done ?? { from: last.after, to: last.before, worlds: [] };
  });
}
