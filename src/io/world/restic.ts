import { once } from 'node:events';
import { createServer } from 'node:net';
import { isAbsolute, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import * as v from 'valibot';
import { errorCode, orNothing, UserError } from '../../base/errors.ts';
import { SECOND } from '../../base/text/duration.ts';
import type { Backup } from '../../core/world/retention.ts';
import { BACKUP_REASONS } from '../../core/world/retention.ts';
import type { Copy, Store, Work } from './store.ts';
import { startTool } from './store.ts';
import type { Survey } from './survey.ts';
import { freeSpace, surveyWorld } from './survey.ts';

/** A snapshot gets this tag last, so that one which a kill or a change has spoilt is never listed. */
const WHOLE = 'lobbyring';
const LOOK_AT_ROOM = 50;
const WAIT = 100;

/** Tells one repository from another, and gives away no password that is in its URL. */
export const markOf = (location: string): string => crc32(location.replace(/\/+$/, '')).toString(36);

/**
 * This machine's lobbies use a repository one at a time: two that make it at once ruin it, and restic fails, rather than
 * waits, to tag or forget while another is at work. They need share no file, so the lock is an abstract socket's name.
 * Gives what ends the turn, as the end of this process also does.
 */
async function takeTurn(location: string): Promise<() => void> {
  for (;;) {
    const lock = createServer((socket) => socket.destroy()).listen(`\0lobbyring-restic-${markOf(location)}`);
    try {
      await once(lock, 'listening');
      return () => void lock.close();
    } catch (error) {
      if (errorCode(error) !== 'EADDRINUSE') throw error;
      await setTimeout(WAIT);
    }
  }
}

const snapshots = v.array(
  v.object({ id: v.string(), short_id: v.string(), time: v.string(), tags: v.optional(v.array(v.string()), []) }),
);
type Snapshot = v.InferOutput<typeof snapshots>[number];

const tagged = ({ tags }: Snapshot, key: string): string[] =>
  tags.flatMap((tag) => (tag.startsWith(`${key}=`) ? decodeURIComponent(tag.slice(key.length + 1)) : []));
const tag = (key: string, value: string | number): string =>
  `${key}=${encodeURIComponent(value).replaceAll('%2F', '/')}`;

function backupOf(snapshot: Snapshot): Backup {
  const why = BACKUP_REASONS.find((each) => tagged(snapshot, 'why').includes(each)) ?? 'suspect';
  const [[size], [at]] = [tagged(snapshot, 'size'), tagged(snapshot, 'at')];
  const time = Number(at ?? Date.parse(snapshot.time));
  return { id: snapshot.short_id, time, why, size: size ? Number(size) : null };
}

/** Snapshots in a restic repository, which tags tell from any others there. */
export class Repository implements Store {
  readonly #location: string;
  readonly #owner: string;
  readonly #cache: string;
  readonly #isNew: boolean;

  /** `owner` names the lobby. With `isNew`, a repository that is not there is made. */
  constructor(location: string, owner: string, cache: string, isNew: boolean) {
    this.#location = location;
    this.#owner = tag('lobby', owner);
    this.#cache = cache;
    this.#isNew = isNew;
  }

  async list(): Promise<Backup[]> {
    const found = await this.#snapshots('--tag', `${this.#owner},${WHOLE}`);
    return found.map(backupOf).sort((a, b) => b.time - a.time);
  }

  async write(world: Survey, { why }: Pick<Backup, 'why'>, work: Work): Promise<Copy> {
    const end = await takeTurn(this.#location);
    try {
      const id = await this.#snapshot(world, why, work);
      return {
        // restic does not tell of a file that changes as it is read.
        steady: (await surveyWorld(world.parts)).print === world.print,
        discard: () => this.#forgetSpoilt().finally(end),
        publish: (claim) => this.#publish(id, claim).finally(end),
      };
    } catch (error) {
      end();
      throw error;
    }
  }

  async #snapshot(world: Survey, why: Backup['why'], work: Work): Promise<string> {
    await this.#open();
    const parts = world.parts.map(({ name, path }) => tag('part', JSON.stringify([name, path])));
    const tags = [this.#owner, tag('why', why), tag('size', world.size), ...parts].flatMap((each) => ['--tag', each]);
    let id = '';
    const onLine = (line: string): void => {
      const { bytes_done: done, snapshot_id: made } = Object(orNothing(() => JSON.parse(line)));
      if (typeof done === 'number') work.progress('copying', done, world.size);
      if (typeof made === 'string') id = made;
    };
    const local = isAbsolute(this.#location) ? () => work.checkRoom(this.#location) : undefined;
    await this.#run(['backup', '--json', ...tags, '--', ...world.parts.map(({ path }) => path)], onLine, local);
    if (!id) throw new UserError('restic named no snapshot');
    return id;
  }

  async #publish(id: string, claim: (id: string) => void): Promise<Backup> {
    const own = await this.#snapshots('--tag', this.#owner);
    const written = own.find((each) => each.id.startsWith(id));
    const newest = Math.max(...own.filter(({ tags }) => tags.includes(WHOLE)).map((each) => backupOf(each).time));
    // After the clock has been set back, this one must still be the newest: to a restore, and to the pruning.
    const later = written && backupOf(written).time <= newest ? ['--add', tag('at', newest + SECOND)] : [];
    await this.#run(['tag', '--add', WHOLE, ...later, id]);
    const found = (await this.#snapshots('--tag', `${this.#owner},${WHOLE}`)).find(
      ({ time }) => time === written?.time,
    );
    if (!found) throw new UserError(`restic has lost snapshot ${id}`);
    claim(found.short_id);
    await this.#forgetSpoilt();
    return backupOf(found);
  }

  async unpack(id: string, into: string, work: Work): Promise<(name: string) => string | undefined> {
    const [snapshot] = await this.#snapshots(id);
    if (!snapshot?.tags.includes(WHOLE)) throw new UserError(`${this.#location} has no backup ${id}`);
    const size = backupOf(snapshot).size ?? 0;
    const end = await takeTurn(this.#location);
    const before = freeSpace(into) ?? 0;
    await this.#run(['restore', '--verify', '--target', into, snapshot.id], undefined, () => {
      work.checkRoom(into);
      work.progress('checking', before - (freeSpace(into) ?? 0), size);
    }).finally(end);
    const parts = new Map<string, string>(tagged(snapshot, 'part').map((text) => JSON.parse(text)));
    return (name) => (parts.has(name) ? join(into, parts.get(name) ?? '') : undefined);
  }

  async remove(backups: readonly Backup[]): Promise<void> {
    if (backups.length === 0) return;
    const end = await takeTurn(this.#location);
    await this.#run(['forget', '--prune', ...backups.map(({ id }) => id)]).finally(end);
  }

  async #forgetSpoilt(): Promise<void> {
    const own = await this.#snapshots('--tag', this.#owner, '--host', process.getBuiltinModule('node:os').hostname());
    const spoilt = own.filter(({ tags }) => !tags.includes(WHOLE)).map(({ id }) => id);
    if (spoilt.length > 0) await this.#run(['forget', ...spoilt]);
  }

  /** A lock that a killed restic has left would refuse every later backup. `unlock` removes only such stale ones. */
  async #open(): Promise<void> {
    await this.#run(['unlock']).catch(async (error: unknown) => {
      if (!this.#isNew) throw error;
      await this.#run(['init']).catch(() => Promise.reject(error));
    });
  }

  async #snapshots(...which: string[]): Promise<Snapshot[]> {
    let text = '';
    await this.#run(['snapshots', '--json', '--no-lock', ...which], (line) => {
      text += line;
    });
    return v.parse(snapshots, JSON.parse(text) ?? []);
  }

  /** `watch` is called again and again, and ends the run if it throws. */
  async #run(args: string[], onLine?: (line: string) => void, watch?: () => void): Promise<void> {
    if (!Object.keys(process.env).some((name) => name.startsWith('RESTIC_PASSWORD'))) {
      throw new UserError(
        'restic needs a password; put RESTIC_PASSWORD=... in a file, and name that as credentials under [backup]',
      );
    }
    const { child, ended } = startTool('restic', args, {
      RESTIC_REPOSITORY: this.#location,
      RESTIC_CACHE_DIR: this.#cache,
      RESTIC_PROGRESS_FPS: '4',
    });
    child.stdin.end();
    createInterface({ input: child.stdout }).on('line', (line) => onLine?.(line));
    let refusal: unknown;
    const look = (): void => {
      try {
        watch?.();
      } catch (error) {
        refusal ??= error;
        child.kill('SIGINT');
      }
    };
    const timer = watch && setInterval(look, LOOK_AT_ROOM);
    const { status, said } = await ended.finally(() => clearInterval(timer));
    if (refusal) throw refusal;
    // A password may be part of a URL.
    const why = said
      .split('\n')
      .slice(-3)
      .join('; ')
      .replace(/\/\/[^/@\s]*@/g, '//***@');
    if (status !== 0) throw new UserError(`restic ${args[0]} failed: ${why || 'it was ended'}`);
  }
}
