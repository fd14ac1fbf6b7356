import type { RingConfig } from '../config/ring.ts';
import { HISTORY_FILE } from '../control/history.ts';
import { repairRing } from '../control/links.ts';
import { type Target, Watcher } from '../control/watcher.ts';
import { describeError } from '../errors.ts';
import { earliest } from '../lobby/controls.ts';
import { Alarm } from './alarm.ts';
import type { Scheduler } from './scheduler.ts';

const RETRY = 5000;
/** Timers do not follow a clock that is set, or a host that sleeps, so a far edge is approached in steps. */
const LONGEST_WAIT = 10 * 60_000;

/** Keeps a ring's directories, links and `flag/up` as they should be. It starts and stops nothing. */
export class Keeper {
  readonly #config: RingConfig;
  readonly #schedule: Scheduler | undefined;
  readonly #say: (message: string) => void;
  readonly #watcher: Watcher;
  readonly #alarm = new Alarm(() => this.#tend());
  #said: readonly string[] = [];

  constructor(config: RingConfig, schedule: Scheduler | undefined, say: (message: string) => void) {
    this.#config = config;
    this.#schedule = schedule;
    this.#say = say;
    const targets = config.lobbies.flatMap(({ specdir, flagdir, statdir, logdir }): Target[] => [
      ...[specdir, flagdir].map((path) => ({ path, accepts: (name: string) => !name.startsWith('.') })),
      { path: statdir, accepts: (name) => name === HISTORY_FILE },
      { path: `${logdir}/..`, accepts: (name) => name === 'log' },
    ]);
    this.#watcher = new Watcher(targets, () => this.#tend());
    this.#tend(true);
  }

  close(): void {
    this.#watcher.close();
    this.#alarm.set(undefined);
  }

  #tend(first = false): void {
    const now = Date.now();
    const failures: string[] = [];
    let edge: number | undefined;
    try {
      edge = this.#schedule?.(this.#config, now);
    } catch (error) {
      failures.push(`the schedule cannot be applied: ${describeError(error)}`);
    }
    const repair = repairRing(this.#config, now);
    failures.push(...repair.failures);
    if (!first && repair.failures.length === 0) for (const { message } of repair.faults) this.#say(`${message}; done`);
    for (const failure of failures) if (!this.#said.includes(failure)) this.#say(failure);
    this.#said = failures;
    this.#alarm.set(
      earliest(
        [edge && Math.min(edge, now + LONGEST_WAIT), repair.until, failures.length > 0 ? now + RETRY : undefined],
        now,
      ),
    );
  }
}
