import { dirname, join } from 'node:path';
import { isSamePath } from '../../base/directories.ts';
import { describeError, UserError } from '../../base/errors.ts';
import { isWithin } from '../../base/places.ts';
import type { Hold, HoldReason } from '../../core/lobby/controls.ts';
import { askSupervisor } from '../../io/control/ask.ts';
import { HOLD_FILE, HoldLock, readHoldFile } from '../../io/control/hold.ts';
import { isLockHeld } from '../../io/control/lock.ts';
import { realPlace } from '../../io/world/survey.ts';
import type { MemberConfig } from '../../setup/config/lobby.ts';
import type { WorldPart } from '../../setup/config/world.ts';
import { worldOf } from '../../setup/config/world.ts';
import { readLobbyStatus } from '../status/read.ts';
import type { LobbyStatus } from '../status/types.ts';
import type { Target } from './chore.ts';
import { Skipped } from './chore.ts';
import { follow, needsSupervisor } from './follow.ts';

export interface HoldTerms {
  why: HoldReason;
  within?: number | undefined;
  /** It is taken only at a moment when all the lobbies are empty, so that none is out of service while it waits. */
  yields?: 'waiting' | 'giving up';
}

/** A directory in which no game runs, and none will start. */
export interface Held {
  at: number;
  /** A process that inherits these keeps the hold, even if this one dies. */
  fds: number[];
  /** Earlier work there was cut short, so the files may be half written. */
  unfinished: boolean;
  /** Between these two, any end of the hold keeps the games stopped. */
  beginChanges(): void;
  endChanges(): void;
  /** The hold is left to those who have inherited it. */
  handOn(): void;
}

/** The lobbies whose games use this one's directory, or only its world, itself first. One that names no world may use any in its directory. */
export function sharersOf({ lobby, all }: Pick<Target, 'lobby' | 'all'>, by: 'directory' | 'world'): MemberConfig[] {
  const own = worldOf(lobby).map(realPlace);
  const overlaps = (part: WorldPart): boolean =>
    own.some((path) => isWithin(path, realPlace(part)) || isWithin(realPlace(part), path));
  const shares = (other: MemberConfig): boolean =>
    worldOf(other).some(overlaps) ||
    (isSamePath(other.cwd, lobby.cwd) && (by === 'directory' || other.world.length === 0));
  return [lobby, ...all.filter((other) => other.ring.dir !== lobby.ring.dir && shares(other))];
}

/** Waits until the games of all these lobbies have ended, does some work, and hands each lobby back as it was. */
export async function withHold<T>(
  target: Target,
  terms: HoldTerms,
  work: (held: Held) => Promise<T>,
  lobbies = sharersOf(target, terms.why === 'backup' || terms.why === 'restore' ? 'world' : 'directory'),
): Promise<T> {
  const { locks, at } = await acquire(target, lobbies, terms);
  let whole = false;
  try {
    return await work({
      at,
      fds: locks.map(({ fd }) => fd),
      unfinished: locks.some(({ unfinished }) => unfinished),
      beginChanges() {
        whole = false;
        for (const lock of locks) lock.beginChanges();
      },
      endChanges() {
        whole = true;
      },
      handOn() {
        for (const lock of locks.splice(0)) lock.letGo();
      },
    });
  } finally {
    for (const lock of locks) lock.release(whole);
  }
}

interface Taken {
  locks: HoldLock[];
  at: number;
}

async function acquire(target: Target, lobbies: MemberConfig[], { why, within, yields }: HoldTerms): Promise<Taken> {
  const expectSupervisor = needsSupervisor();
  let taken: Taken | undefined;
  const giveBack = (): void => {
    for (const lock of taken?.locks ?? []) lock.release(false);
    taken = undefined;
  };
  const tell = (lobby: MemberConfig, text: string): undefined =>
    void target.onProgress(
      lobby === target.lobby ? text : `${nameOf(lobby, target.lobby)} uses the same directory; ${text}`,
    );

  const check = async (): Promise<Taken | undefined> => {
    if (yields) {
      const busy = (await Promise.all(lobbies.map(sight))).find(({ status }) => status.occupied);
      if (busy) giveBack();
      if (busy && yields === 'giving up') throw new Skipped('it is not empty');
      if (busy) return tell(busy.lobby, `${why} waits until it is empty`);
    }
    taken ??= takeAll(lobbies, { why, within, at: Date.now() });
    if (!taken) return tell(target.lobby, 'waits for other work on its files to end');
    // Only now: a supervisor that answers has seen the hold, and one that comes later will.
    const running = (await Promise.all(lobbies.map(sight))).filter(({ stopped }) => !stopped);
    const [first] = running;
    if (taken.locks.some((lock) => (first ? lock.withdrawn : !lock.begin())))
      throw new Skipped(`the ${why} was cancelled`);
    expectSupervisor(running.find(({ answered }) => !answered)?.lobby);
    if (!first) return taken;
    return target.logged ? undefined : tell(first.lobby, first.status.waits[0] ?? 'waits for its game to end');
  };
  try {
    return await follow(lobbies, target.signal, check);
  } catch (error) {
    giveBack();
    throw error;
  }
}

/** All or none, so that two who each want several cannot wait for each other. */
function takeAll(lobbies: readonly MemberConfig[], hold: Hold): Taken | undefined {
  if (lobbies.some(({ specdir }) => isLockHeld(join(specdir, HOLD_FILE)) && readHoldFile(specdir)?.live))
    return undefined;
  const locks: HoldLock[] = [];
  try {
    for (const { specdir } of lobbies.toSorted((a, b) => (a.specdir < b.specdir ? -1 : 1))) {
      try {
        const lock = HoldLock.take(specdir, hold);
        if (!lock) return undefined;
        locks.push(lock);
      } catch (error) {
        throw new UserError(`it cannot be held, since ${specdir} cannot be written: ${describeError(error)}`);
      }
    }
    return { locks: locks.splice(0), at: hold.at };
  } finally {
    for (const lock of locks) lock.release(false);
  }
}

async function sight(
  lobby: MemberConfig,
): Promise<{ lobby: MemberConfig; status: LobbyStatus; answered: boolean; stopped: boolean }> {
  const told = await askSupervisor(lobby.statdir, { type: 'look' });
  const status = readLobbyStatus(lobby, Date.now(), told);
  const stopped = told ? told.posted === null : !status.supervised && status.state !== 'detached';
  return { lobby, status, answered: told !== undefined, stopped };
}

function nameOf({ ring }: MemberConfig, beside: MemberConfig): string {
  return dirname(ring.dir) === dirname(beside.ring.dir) ? `lobby ${ring.id}` : `the game in ${dirname(ring.dir)}`;
}
