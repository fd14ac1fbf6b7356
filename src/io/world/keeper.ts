import { closeSync, lstatSync, openSync, realpathSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { makeDirectory } from '../../base/directories.ts';
import { describeError, orNothing, UserError } from '../../base/errors.ts';
import { formatSize } from '../../base/text/size.ts';
import { quote } from '../../base/text/terminal.ts';
import type { Backup, BackupReason } from '../../core/world/retention.ts';
import { isGood, toPrune } from '../../core/world/retention.ts';
import { roomToSave } from '../../core/world/room.ts';
import type { BackupSettings } from '../../setup/config/backup.ts';
import { archivesOf } from '../../setup/config/backup.ts';
import type { WorldPart } from '../../setup/config/world.ts';
import { tryReadersLock } from '../process/libc.ts';
import { partialIn } from './archive-names.ts';
import { Archives } from './archives.ts';
import { noteBackups, readBackupNote } from './backup-note.ts';
import { filledParts, lostParts, noteWorld, readKnownWorld } from './known.ts';
import { markOf, Repository } from './restic.ts';
import type { Copy, Store, Work } from './store.ts';
import type { Survey } from './survey.ts';
import { existingParts, freeSpace, realPlace, surveyWorld } from './survey.ts';
import type { Replacement } from './swap.ts';
import { flush, NotSwapped, stage, stagingFor, swap } from './swap.ts';

/** Ends the name of an old world that has been backed up. If a kill leaves one, the next restore removes it. */
const REPLACED = '.replaced-by-restore';
const WAIT = 100;

/** All that the work on one lobby's world needs, as plain data. */
export interface Charge {
  lobby: number;
  statdir: string;
  world: WorldPart[];
  backup: BackupSettings;
  /** Bytes to leave free for the host's other games to save. */
  reserve: number;
  /** This process may read more than the world's owner can. */
  privileged: boolean;
}

export type Drafted = 'copied' | 'absent' | 'unsteady' | { unchanged: Backup };

const placeOf = ({ repository }: BackupSettings): string | undefined => repository && markOf(repository);

/** Copies one lobby's world, and puts copies back. Whoever uses it sees to it that the game keeps still. */
export class WorldKeeper {
  readonly #charge: Charge;
  readonly #store: Store;
  readonly #progress: Work['progress'];
  #draft: { copy: Copy; print: string; time: number; lock: number } | undefined;
  #replacements: Replacement[] = [];
  #scratch: string[] = [];
  /** An archive in the writing, for as long as this process has the lock. */
  #partial: string | undefined;

  constructor(charge: Charge, progress: Work['progress']) {
    const { lobby, statdir, backup } = charge;
    this.#charge = charge;
    this.#progress = progress;
    this.#store = backup.repository
      ? new Repository(
          backup.repository,
          `${backup.name}/${lobby}`,
          join(statdir, '../../.restic'),
          readBackupNote(statdir).last?.place !== placeOf(backup),
        )
      : new Archives(archivesOf(backup, lobby));
  }

  list(): Promise<Backup[]> {
    return this.#store.list();
  }

  /** The backup that holds a running game's world. What players have done since the last check may be only in its memory. */
  async current(): Promise<Backup | undefined> {
    const { statdir, world } = this.#charge;
    const { checkedAt } = readBackupNote(statdir);
    const clearedAt = (name: string): number => lstatSync(join(statdir, name), { throwIfNoEntry: false })?.ctimeMs ?? 0;
    const played = ['lastplayers', 'lastidle'].some((name) => clearedAt(name) > checkedAt);
    return played ? undefined : this.#holding(await surveyWorld(world));
  }

  /** The backup that holds the files just as they are, if there is one. That counts as a check. */
  async #holding({ print }: Survey): Promise<Backup | undefined> {
    const { statdir } = this.#charge;
    const [checkedAt, { last }] = [Date.now(), readBackupNote(statdir)];
    if (last?.print !== print) return undefined;
    const found = (await this.list().catch(() => [])).find(({ id }) => id === last.id);
    if (found) orNothing(() => noteBackups(statdir, { checkedAt, failure: null }));
    return found;
  }

  /** `trusted` says that the game has promised to keep its files whole, though it may write to some. */
  async draft(why: BackupReason, trusted: boolean): Promise<Drafted> {
    const { statdir, world } = this.#charge;
    const lock = await this.#lock(statdir);
    if (!this.#charge.backup.repository) this.#partial = partialIn(archivesOf(this.#charge.backup, this.#charge.lobby));
    try {
      const [time, before] = [Date.now(), await surveyWorld(world)];
      const known = readKnownWorld(statdir);
      const [lost] = why === 'restore' || !known ? [] : lostParts(world, known);
      if (before.size === 0) {
        if (lost && why === 'manual')
          throw new UserError(`its world, ${lost.path}, is missing or empty; "lobbyring restore" puts a backup there`);
        noteBackups(statdir, { checkedAt: time, failure: null });
        return 'absent';
      }
      this.#checkOwner(before.parts);
      if (before.outside !== readBackupNote(statdir).outside)
        orNothing(() => noteBackups(statdir, { outside: before.outside }));
      // A restore removes this world, so it relies on no backup that has not just been read back.
      const unchanged = why === 'restore' ? undefined : await this.#holding(before);
      if (unchanged && (isGood(unchanged) || !isGood({ ...unchanged, why }) || why !== 'manual')) return { unchanged };
      const copy = await this.#store.write(before, { time, why: lost ? 'suspect' : why }, this.#work(before));
      const steady = trusted && !before.hasDatabase ? copy.steady : (await surveyWorld(world)).print === before.print;
      if (steady) this.#draft = { copy, print: before.print, time, lock };
      else await copy.discard();
      return steady ? 'copied' : 'unsteady';
    } finally {
      if (!this.#draft) this.#unlock(lock);
    }
  }

  /** Makes the draft a backup, and removes the old ones that are kept no longer. Gives it, and why none was removed. */
  async publish(): Promise<{ backup: Backup; unpruned?: string }> {
    const { statdir, backup: settings } = this.#charge;
    if (!this.#draft) throw new Error('nothing has been drafted');
    const { copy, print, time } = this.#draft;
    const backup = await copy.publish((id) =>
      orNothing(() => noteBackups(statdir, { ours: [...readBackupNote(statdir).ours, id] })),
    );
    orNothing(() =>
      noteBackups(statdir, {
        checkedAt: time,
        last: { id: backup.id, time: backup.time, print, place: placeOf(settings) },
        failure: null,
      }),
    );
    try {
      const { ours, pinned = [] } = readBackupNote(statdir);
      const own = (await this.list()).filter(({ id }) => ours.includes(id));
      const old = toPrune(own, settings.keep).filter(({ id }) => id !== backup.id && !pinned.includes(id));
      await this.#store.remove(old);
      noteBackups(statdir, { ours: ours.filter((id) => !old.some((each) => each.id === id)) });
      return { backup };
    } catch (error) {
      return { backup, unpruned: describeError(error) };
    } finally {
      this.#unlock();
    }
  }

  async discard(): Promise<void> {
    await this.#draft?.copy.discard().finally(() => this.#unlock());
  }

  /** Checks a backup, and unpacks it beside the world, which it leaves alone. */
  async stage(id: string): Promise<void> {
    const { world, statdir } = this.#charge;
    const [first] = world;
    if (!first) return;
    this.#checkOwner(existingParts(world));
    makeDirectory(dirname(realPlace(first)));
    makeDirectory(statdir);
    // For as long as this process lives.
    if (!tryReadersLock(openSync(dirname(statdir), 'r'))) throw new UserError('another restore of it is under way');
    const unpacked = join(realpathSync.native(dirname(realPlace(first))), `.${basename(realPlace(first))}.unpacking`);
    this.#scratch = [unpacked, ...world.map(realPlace).flatMap((path) => [stagingFor(path), path + REPLACED])];
    this.tidy();
    makeDirectory(unpacked, 0o700);
    const store = id.includes('/') ? new Archives(dirname(id)) : this.#store;
    const find = await store.unpack(id, unpacked, this.#work(await surveyWorld(world)));
    this.#replacements = world
      .map((part) => stage(find(part.name), unpacked, realPlace(part)))
      .filter(({ staged }, index) => staged || !world[index]?.unlisted);
    const staged = this.#replacements.flatMap(({ staged }) => staged ?? []);
    if (staged.length === 0) {
      throw new UserError(
        `that backup has no ${world.map(({ name }) => quote(name)).join(' or ')}; is it another game's?`,
      );
    }
    flush(staged);
  }

  /** Puts what was staged in the world's place. Gives the paths at which the old one stays, or why nothing was moved. */
  async swap(keepOld: boolean): Promise<{ kept: string[] } | { refusal: string }> {
    const { world, statdir } = this.#charge;
    try {
      const old = swap(this.#replacements, keepOld ? `.before-restore-${Date.now()}` : REPLACED);
      orNothing(() => noteWorld(statdir, { parts: filledParts(world), clean: true }));
      return { kept: keepOld ? old : [] };
    } catch (error) {
      if (error instanceof NotSwapped) return { refusal: error.message };
      throw error;
    }
  }

  /** Removes what this process has half written, unpacked or replaced. */
  tidy(): void {
    for (const path of [...this.#scratch, this.#partial ?? []].flat())
      orNothing(() => rmSync(path, { recursive: true, force: true }));
  }

  #work(world: Survey): Work {
    const reserve = Math.max(roomToSave(world), this.#charge.reserve);
    const checkRoom = (path: string): void => {
      if ((freeSpace(path) ?? Infinity) > reserve) return;
      throw new UserError(
        `the disk of ${path} has too little room, as ${formatSize(reserve)} must stay free for the games to save`,
      );
    };
    return { progress: this.#progress, checkRoom };
  }

  /** A game must not lead root's backup, by a link, to files that the game itself could not read. */
  #checkOwner(parts: readonly WorldPart[]): void {
    const foreign = this.#charge.privileged && parts.find(({ path }) => lstatSync(path).uid !== process.getuid?.());
    if (foreign)
      throw new UserError(`${foreign.path} does not belong to the games' account; give it to that with chown`);
  }

  async #lock(dir: string): Promise<number> {
    makeDirectory(dir);
    const fd = openSync(dir, 'r');
    while (!tryReadersLock(fd)) await setTimeout(WAIT);
    return fd;
  }

  #unlock(lock = this.#draft?.lock): void {
    this.#partial = undefined;
    if (lock !== undefined) closeSync(lock);
    this.#draft = undefined;
  }
}
