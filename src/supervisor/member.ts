import { CAUSES } from '../lobby/causes.ts';
import { earliest } from '../lobby/controls.ts';
import { explainStart, explainStopped } from '../ring/explain.ts';
import { mayStart } from '../ring/start.ts';
import { Activation, type Outcome } from './activation.ts';
import { Alarm } from './alarm.ts';
import { leave, takeOver } from './lobby.ts';
import type { Station, Tenant } from './station.ts';

/** A supervisor dies without touching a file, so a claim that holds a lobby back is checked this often. */
const CLAIM_CHECK = 3000;

/** One lobby of a ring that is hosted in this process: it waits for the start rules, runs, and waits again. */
export class Member implements Tenant {
  readonly done: Promise<number>;
  readonly #station: Station;
  readonly #alarm = new Alarm(() => this.#station.guard(() => this.news()));
  #activation: Activation | undefined;
  #leaving: Outcome | undefined;
  #leave: (outcome: Outcome) => void = () => {};

  constructor(station: Station) {
    this.#station = station;
    this.done = new Promise<Outcome>((resolve) => {
      this.#leave = resolve;
    }).then((outcome) => leave(station, outcome));
  }

  /** Every member does this before any looks at its neighbour, so that none sees a claim left by a dead game. */
  takeOver(): void {
    this.#station.tenant = this;
    this.#activation = takeOver(this.#station, (outcome) => this.#ended(outcome));
  }

  news(): void {
    if (this.#activation) {
      this.#activation.news();
      return;
    }
    if (this.#leaving) return;
    const station = this.#station;
    const now = Date.now();
    const controls = station.look();
    const verdict = mayStart(controls, station.history, now);
    if (!verdict.start) {
      this.#alarm.set(earliest([verdict.until, verdict.refusal === 'braked' ? now + CLAIM_CHECK : undefined], now));
      return;
    }
    this.#alarm.set(undefined);
    station.say(explainStart(verdict.reason));
    this.#activation = Activation.begin(station, now, controls, (outcome) => this.#ended(outcome));
  }

  signal(signal: 'drain' | 'quit'): void {
    this.#station.guard(() => this.#depart(signal === 'quit' ? 'quit' : 'drained')?.signal(signal));
  }

  get undetachable(): string | undefined {
    return this.#activation?.undetachable;
  }

  detach(): void {
    this.#station.guard(() => this.#depart('drained')?.detach());
  }

  /** Starts no more. Gives the activation that has to end first, if there is one. */
  #depart(cause: 'drained' | 'quit'): Activation | undefined {
    this.#leaving = { type: 'exited', cause };
    this.#alarm.set(undefined);
    if (!this.#activation) this.#leave(this.#leaving);
    return this.#activation;
  }

  #ended(outcome: Outcome): void {
    const station = this.#station;
    this.#activation = undefined;
    station.tenant = this;
    if (outcome.type === 'exited') {
      const verdict = mayStart(station.look(), station.history, Date.now());
      const failed = !verdict.start && verdict.refusal === 'failed';
      station.say(
        failed ? explainStopped(verdict, station.history, Date.now()) : `stopped: ${CAUSES[outcome.cause].words}`,
      );
    }
    if (this.#leaving) this.#leave(outcome.type === 'detached' ? outcome : this.#leaving);
    else setImmediate(() => station.guard(() => this.news()));
  }
}
