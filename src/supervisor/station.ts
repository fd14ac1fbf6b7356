import { renameSync } from 'node:fs';
import { join } from 'node:path';
import type { LobbyConfig } from '../config/lobby.ts';
import type { Settings } from '../config/settings.ts';
import { readFlagDirectory, withOverrides } from '../control/flag-directory.ts';
import { readHistory, writeHistory } from '../control/history.ts';
import { LOCK_FILE } from '../control/lock.ts';
import { readControls } from '../control/read.ts';
import { type Target, Watcher } from '../control/watcher.ts';
import { describeError, UserError } from '../errors.ts';
import type { Controls } from '../lobby/controls.ts';
import { openPlacement, type Placement } from '../process/placement.ts';
import { RecordStore } from '../records/store.ts';
import { type History, NO_HISTORY } from '../ring/history.ts';
import { type Checkpoint, encodeCheckpoint, type Recovered, recover } from './checkpoint.ts';
import type { LobbyOptions } from './events.ts';
import { makeDirectories, Premises } from './premises.ts';
import { Problems } from './problems.ts';

const DISK_RETRY = 2000;
const PEER_NEWS = ['up', 'idle', 'full', 'stopping', LOCK_FILE];

/** Whoever is using a station: the activation that runs, or the wait for the next. */
export interface Tenant {
  /** Files may have changed. */
  news(): void;
  /** The record writer has caught up, or given up for now. */
  settled?(): void;
  save?(): Pick<Checkpoint, 'token' | 'run'>;
}

/** One lobby's directories, and all that outlasts an activation: lock, watcher, journal, record writer and problems. */
export class Station {
  readonly options: LobbyOptions;
  readonly problems = new Problems((message) => this.say(message));
  readonly store = new RecordStore({
    written: ({ path, record }) => this.options.onNews({ type: 'record', path, record }),
    settled: () => this.guard(() => this.#settled()),
  });
  /** The settings of the current or next run. */
  config: LobbyConfig;
  premises: Premises;
  history: History;
  /** What the last supervisor left, until it is adopted or salvaged. */
  recovered: Recovered | undefined;
  tenant: Tenant | undefined;
  checkpointSize = 0;
  readonly #baseline: LobbyConfig;
  #overrides: Partial<Settings>;
  #placement: Placement | undefined;
  #watcher: Watcher | undefined;
  #detached = false;
  #retry: NodeJS.Timeout | undefined;

  /** Takes the lock and reads what is there. It changes nothing that another supervisor could see until `open`. */
  constructor(baseline: LobbyConfig, options: LobbyOptions) {
    this.options = options;
    this.#baseline = baseline;
    this.#overrides = readFlagDirectory(baseline, {}, []);
    this.config = withOverrides(baseline, this.#overrides);
    this.premises = new Premises(this.config);
    this.history = baseline.ring ? readHistory(baseline.statdir) : NO_HISTORY;
    try {
      this.#recover();
    } catch (error) {
      this.premises.release(true);
      throw error;
    }
  }

  #recover(): void {
    const path = join(this.premises.runDir, 'journal');
    const found = recover(path);
    this.recovered = found === 'damaged' ? undefined : found;
    if (found !== 'damaged') return;
    renameSync(path, `${path}.damaged`);
    this.say(`the journal is damaged, and was set aside as ${path}.damaged`);
  }

  open(): void {
    this.#placement ??= this.#openPlacement();
    this.problems.keepIn(this.premises.statdir);
    for (const filing of this.recovered?.unwritten ?? []) this.store.add(filing);
    this.#watch();
  }

  get placement(): Placement {
    this.#placement ??= this.#openPlacement();
    return this.#placement;
  }

  say(message: string): void {
    this.options.onNews({ type: 'notice', message });
  }

  /** One lobby's bug must not end the process that hosts the others. */
  guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.problems.set('internal', `unexpected fault: ${describeError(error)}`);
    }
  }

  /** Reads the control, flag and peer files as they stand. */
  look(): Controls {
    if (!this.premises.intact) this.#attempt(() => this.#moveIn());
    const problems: string[] = [];
    this.#overrides = readFlagDirectory(this.#baseline, this.#overrides, problems);
    const controls = readControls(this.config, problems);
    this.problems.set('files', ...problems, this.#watcher?.problem);
    return controls;
  }

  /** Brings the flag directory's overrides into force, for a game that is about to start. */
  configure(): LobbyConfig {
    const before = this.config;
    const next = withOverrides(this.#baseline, this.#overrides);
    if (next.logdir !== before.logdir || next.specdir !== before.specdir) makeDirectories(next);
    this.config = next;
    if (next.statdir !== this.premises.statdir) this.#moveIn();
    else if (next.specdir !== before.specdir) this.#watch();
    if (next.pidfile.join() !== before.pidfile.join()) {
      this.#placement?.close();
      this.#placement = undefined;
    }
    this.#placement ??= this.#openPlacement();
    return next;
  }

  writeStats(files: Record<string, unknown>, now: number): void {
    this.#attempt(() => this.premises.stats?.write(files, now));
  }

  clearStats(): void {
    this.#attempt(() => this.premises.stats?.clear());
  }

  remember(history: History): void {
    if (history === this.history || !this.config.ring) return;
    this.history = history;
    this.#attempt(() => writeHistory(this.premises.statdir, history));
  }

  checkpoint(): void {
    const { journal, runDir } = this.premises;
    // Until it has been replayed, and after a detach, the journal is all that is known of the game.
    if (this.recovered || this.#detached) return;
    const saved = this.tenant?.save?.() ?? {};
    if (saved.token === undefined && this.store.unwritten.length === 0) {
      journal.remove();
    } else {
      const json = encodeCheckpoint({ unwritten: this.store.unwritten, ...saved }, runDir);
      this.checkpointSize = json.length;
      journal.checkpoint(json);
    }
    this.noteJournal();
  }

  noteJournal(): void {
    this.problems.set('journal', this.premises.journal.problem);
    this.#retryLater();
  }

  /** True if every record is written. `detached` leaves the journal as it is, for the adoption. */
  async close(detached: boolean): Promise<boolean> {
    this.#watcher?.close();
    this.tenant = undefined;
    this.#detached = detached;
    const written = await this.store.close();
    clearTimeout(this.#retry);
    if (!detached) this.#placement?.close();
    this.problems.keepOnly('launch', 'records');
    this.premises.release(detached || this.recovered !== undefined || !written);
    return written;
  }

  #openPlacement(): Placement {
    return openPlacement(this.config, (message) => this.problems.set('cpu', message));
  }

  #watch(): void {
    const { specdir, flagdir, statdir } = this.config;
    const visible = (name: string): boolean => !name.startsWith('.');
    const targets: Target[] = [
      { path: specdir, accepts: visible },
      { path: flagdir, accepts: visible },
      { path: specdir && join(specdir, 'flag'), accepts: visible },
      { path: specdir && join(specdir, 'peer'), accepts: (name) => PEER_NEWS.includes(name) },
      { path: statdir, accepts: (name) => name === LOCK_FILE },
    ];
    this.#watcher?.close();
    this.#watcher = new Watcher(
      targets.filter(({ path }) => path),
      () => this.guard(() => this.tenant?.news()),
    );
  }

  /** Takes up a stat directory that has been recreated, or newly named, and fills it from memory. */
  #moveIn(): void {
    const old = this.premises;
    this.premises = new Premises(this.config);
    const moved = old.runDir !== this.premises.runDir;
    if (moved) old.stats?.clear();
    if (moved) old.journal.remove();
    old.release(!moved);
    this.problems.keepIn(this.premises.statdir);
    if (this.config.ring) writeHistory(this.premises.statdir, this.history);
    this.#watch();
    this.checkpoint();
  }

  #settled(): void {
    this.problems.set('records', this.store.problem);
    if (!this.store.problem) this.checkpoint();
    this.tenant?.settled?.();
  }

  #attempt(write: () => void): void {
    try {
      write();
      if (this.premises.statdir && this.problems.has('stats') && this.premises.intact) this.problems.set('stats');
    } catch (error) {
      const reason = describeError((error instanceof UserError && error.cause) || error);
      this.problems.set('stats', `stat files cannot be written to ${this.config.statdir}: ${reason}`);
      this.#retryLater();
    }
  }

  /** Nothing announces that a disk has room again. */
  #retryLater(): void {
    if (this.#retry || !this.problems.has('journal', 'stats')) return;
    this.#retry = setTimeout(() => {
      this.#retry = undefined;
      this.guard(() => {
        this.checkpoint();
        this.tenant?.news();
      });
    }, DISK_RETRY).unref();
  }
}
