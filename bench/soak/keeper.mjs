import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { zipOf } from '../../test/update/mirror.mjs';
import { isAlive, isPaused, signal } from '../supervisor/rig.mjs';
import { ledgerOf } from './audit.mjs';
import { AUTOSAVE_ROOM, freeIn, idOf, PARTS, worldIn } from './world.mjs';

const ARCHIVE = /^(?<id>\d{8}-\d{6})-(?<why>\w+)\.tar\.gz$/;
const ASIDE = /^world\.before-restore-\d+$/;
/** A chore that a mishap has spoilt is begun again, as its message says. */
const TRIES = 120;

/** Looks after one world as its operator and its maker would, and writes what they did in its game's ledger. */
export class Keeper {
  /** By file name: `id`, `why`, and the `save` that is in it. Each is read as it appears, before it can be pruned. */
  backups = new Map();
  #host;
  #build = 0;

  constructor(host, lobby) {
    [this.#host, this.lobby] = [host, lobby];
    this.backupDir = join(host.dir, lobby.ring, 'backups/1');
  }

  #note(entry) {
    appendFileSync(this.lobby.ledger, `${JSON.stringify(entry)}\n`);
  }

  /** Its game's pid, while that lives. */
  get pid() {
    const file = `${this.lobby.ledger}.pid`;
    const pid = existsSync(file) && Number(readFileSync(file, 'utf8'));
    return pid && isAlive(pid) ? pid : undefined;
  }

  readBackups() {
    for (const name of existsSync(this.backupDir) ? readdirSync(this.backupDir).sort() : []) {
      if (this.backups.has(name) || !ARCHIVE.test(name)) continue;
      const path = join(this.backupDir, name);
      const { stdout, status } = spawnSync('tar', ['-xOf', path, ...PARTS], { encoding: 'utf8' });
      if (existsSync(path))
        this.backups.set(name, { ...ARCHIVE.exec(name).groups, save: status ? 'torn' : idOf(stdout) });
    }
  }

  /** Those that are on the disk now, and that `restore` would take unasked. Oldest first. */
  goodBackups() {
    this.readBackups();
    return [...this.backups]
      .filter(([name, { why }]) => why !== 'suspect' && why !== 'restore' && existsSync(join(this.backupDir, name)))
      .map(([, backup]) => backup);
  }

  /** `kind` is "good"; "broken", which spoils the world and dies; or "corrupt", which does not match its checksum. */
  #publish(kind) {
    const { mirror } = this.lobby;
    const jar = (as) => zipOf({ about: `build ${this.#build} is ${as.padEnd(7)}` });
    this.#build++;
    mirror.paper('1.0', this.#build, jar(kind === 'corrupt' ? 'good' : kind));
    mirror.routes[Object.keys(mirror.routes).findLast((path) => path.endsWith('.jar'))] = jar(kind);
  }

  #installed() {
    const jar = join(this.lobby.workdir, 'server.jar');
    return existsSync(jar) && Number(/build (\d+)/.exec(readFileSync(jar, 'latin1'))[1]);
  }

  async #insist(what, attempt) {
    for (let tries = 0; !(await attempt()); tries++) {
      if (tries === TRIES) throw new Error(`the ${what} of ${this.lobby.ring} has failed ${TRIES} times`);
      await sleep(1000);
    }
  }

  /** `by` is "command" or "web". Says whether it was reported as done. */
  #ask(by, verb, input = {}) {
    const { ring } = this.lobby;
    return by === 'web' ? this.#host.web.act(ring, verb, input) : this.#host.succeeds(verb, ring);
  }

  install() {
    this.#publish('good');
    return this.#host.command('update', this.lobby.ring, '--accept-eula');
  }

  /** A ring that checks by itself is left to. `visit` has a player dial it, which puts a new build on trial. */
  async update(by, kind, visit) {
    const { unasked } = this.lobby;
    const hasRun = () => ledgerOf(this.lobby).some(({ build }) => build === this.#build);
    const isIn = () => this.#installed() === this.#build || hasRun();
    this.#publish(kind);
    if (kind === 'corrupt') {
      await this.#ask(by, 'update');
      return this.#publish('good');
    }
    if (unasked) await this.#host.until(isIn);
    else await this.#insist('update', () => this.#ask(by, 'update').then(isIn));
    await visit();
  }

  /** The newest good backup must then be of the world as it was when it was asked for, or later. */
  async backup(by) {
    const states = () => ledgerOf(this.lobby).filter((entry) => entry.saved ?? entry.loaded);
    const from = states().length - 1;
    await this.#insist('backup', () => this.#ask(by, 'backup'));
    const since = states().slice(from);
    this.readBackups();
    const has = ({ save }) => since.some(({ saved, loaded }) => save === (saved ?? loaded));
    if (![...this.backups.values()].some(has)) this.#note({ staleBackup: since[0] });
  }

  async restore(pick, visit) {
    if (this.goodBackups().length === 0) await this.backup('web');
    await this.#insist('restore', async () => {
      const backup = pick(this.goodBackups());
      if (!backup) return true;
      this.#note({ restoring: backup.save });
      const done = await this.#ask('web', 'restore', { id: backup.id });
      if (done) this.#note({ restored: backup.save });
      return done;
    });
    await visit();
  }

  /** Pauses its game between two saves, and gives the pid. What a kill does to a save is not lobbyring's to answer for. */
  async pauseWhole() {
    const { pid } = this;
    const status = this.#host.status(this.lobby);
    // A death under a script is noticed only once the game has been found by its port, which is a stated limit.
    if (!pid || status.pid !== pid || status.state === 'stopping') return undefined;
    signal(pid, 'SIGSTOP');
    await this.#host.until(() => isPaused(pid) || !isAlive(pid));
    const last = ledgerOf(this.lobby).findLast((entry) => entry.saving ?? entry.saved ?? entry.loaded);
    if (last?.saved || (last?.loaded && last.loaded === worldIn(this.lobby.workdir) && last.kind === 'good'))
      return pid;
    signal(pid, 'SIGCONT');
  }

  /** A game that the soak killed just as it was told to stop stays stopped, until its operator says that the world is sound. */
  async vouch(killed) {
    const marked = () => existsSync(join(this.lobby.home, 'spec/killed'));
    if (marked() && killed.has(ledgerOf(this.lobby).findLast(({ script }) => script)?.pid))
      await this.#host.succeeds('cancel', this.lobby.ring);
  }

  /**
   * Another program fills its disk, for so many ms. It first leaves less than lobbyring asks for, but
   * enough for a save, so that one which has begun already can end.
   */
  async fillDisk(duration) {
    const dir = join(this.#host.dir, this.lobby.ring);
    const ballast = join(dir, 'ballast');
    writeFileSync(ballast, Buffer.alloc(freeIn(dir) - AUTOSAVE_ROOM / 2));
    await sleep(1500);
    await this.#host.until(() => this.#host.status(this.lobby).state !== 'stopping');
    try {
      appendFileSync(ballast, Buffer.alloc(2 * AUTOSAVE_ROOM));
    } catch (error) {
      if (error.code !== 'ENOSPC') throw error;
    }
    await sleep(duration);
    rmSync(ballast);
    // What a kill loses before the journal has been written again is a stated limit.
    await this.#host.until(
      () => !readFileSync(join(this.lobby.home, 'stat/.problems'), 'utf8').includes('the journal'),
    );
  }

  /** The saves that a restore has kept beside the world, and said so, since a mishap spoilt their backups. */
  keptAside() {
    const { workdir } = this.lobby;
    const copies = readdirSync(workdir).filter((name) => ASIDE.test(name) && this.#host.count(name) > 0);
    return copies.map((name) => ({ name, save: worldIn(workdir, name) }));
  }

  /** What work on the world has left behind: half-made backups, unpacked copies and holds. */
  litter() {
    const { workdir, home } = this.lobby;
    const known = ['server.jar', 'eula.txt', 'world', 'game.log', '.lobbyring-update'];
    known.push(...this.keptAside().map(({ name }) => name));
    const strays = (dir, isKnown) =>
      (existsSync(dir) ? readdirSync(dir) : []).filter((name) => !isKnown(name)).map((name) => join(dir, name));
    return [
      ...strays(workdir, (name) => known.includes(name)),
      ...strays(this.backupDir, (name) => ARCHIVE.test(name)),
      ...strays(join(home, 'spec'), (name) => name !== 'maintain' && name !== 'killed'),
    ];
  }
}
