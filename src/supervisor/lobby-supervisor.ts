import { join } from 'node:path';
import { type LobbyConfig, secretsOf } from '../config/lobby.ts';
import { rulesOf } from '../config/rules.ts';
import { REPLY_FILE } from '../control/last-reply.ts';
import { describeError, UserError } from '../errors.ts';
import { forAdoption } from '../lobby/adoption.ts';
import { CAUSES, type Cause, EXIT_UNWRITTEN } from '../lobby/causes.ts';
import { type Controls, earliest, isHeldDown, LOOK_AGAIN, withKnownTimes } from '../lobby/controls.ts';
import { activate, type Effect, type LobbyState, runOf, type StepEvent } from '../lobby/state.ts';
import { nextDeadline, step } from '../lobby/step.ts';
import { dueStop } from '../lobby/stop-table.ts';
import { signalFamily } from '../process/family.ts';
import { GameProcess } from '../process/game-process.ts';
import { closePipes, type Pipes, removePipes } from '../process/pipes.ts';
import { explainStart, explainStopped } from '../ring/explain.ts';
import { historyAfter, historyAfterClockStep, wokenAfter } from '../ring/history.ts';
import { mayStart } from '../ring/start.ts';
import { hideSecrets } from '../text/secrets.ts';
import { Alarm } from './alarm.ts';
import { runSettings } from './checkpoint.ts';
import { stepSince, wallOffset } from './clock.ts';
import type { Supervisor, SupervisorOptions } from './events.ts';
import { GameRun, type RunEvent } from './game-run.ts';
import { HeldPort } from './held-port.ts';
import { type Launched, launch, newToken } from './launch.ts';
import { findLeftover, type Leftover } from './leftover.ts';
import { LobbyFiles } from './lobby-files.ts';
import { Problems } from './problems.ts';
import { Recorder } from './recorder.ts';
import { Recording } from './recording.ts';
import { StatusPublisher } from './status-publisher.ts';
import { afterClockStep } from './stored-state.ts';
import { takenPort } from './taken-port.ts';

/** Nothing announces that a disk has room again, or that a port is free. */
const RETRY = 2000;

export type Message =
  | RunEvent
  | Extract<StepEvent, { type: 'signal' | 'tick' }>
  /** Adopt the game that the last supervisor left running, or else tidy up after it. */
  | { type: 'take-over' }
  /** Files may have changed, or a deadline has come. */
  | { type: 'look' }
  | { type: 'retry' }
  | { type: 'launched'; launched: Launched }
  | { type: 'not-launched'; error: unknown }
  /** The record writer has caught up, or given up for now. */
  | { type: 'written' }
  /** Settings from the next start. With none, it leaves once it has stopped. */
  | { type: 'reconfigure'; config: LobbyConfig | undefined }
  | { type: 'detach' };

/** `unstartable` is a lone lobby whose game cannot be run at all, so that trying again would only delay the news. */
type Departure = { type: 'exited'; cause: Cause } | { type: 'detached' } | { type: 'unstartable'; error: UserError };

/**
 * Supervises one lobby. Everything that happens to it comes in through `send`, is put to `step` or to the start rules,
 * and leaves as effects and stat files. It decides nothing itself.
 */
export class LobbySupervisor implements Supervisor {
  readonly done: Promise<number>;
  readonly #options: SupervisorOptions;
  readonly #problems = new Problems((message) => this.#say(message));
  readonly #files: LobbyFiles;
  readonly #recorder: Recorder;
  readonly #publisher: StatusPublisher;
  readonly #alarm = new Alarm(() => this.send({ type: 'look' }));
  readonly #heldPort = new HeldPort(
    () => this.send({ type: 'knock' }),
    () => this.send({ type: 'look' }),
  );
  readonly #inbox: Message[] = [];
  /** Until it has been taken over, the journal is all that is known of the game, and is left as it is. */
  #leftover: Leftover | undefined;
  /** Undefined while the lobby is stopped. */
  #state: LobbyState | undefined;
  #run: GameRun | undefined;
  #token: string | undefined;
  #cancel = new AbortController();
  #offset = wallOffset();
  #hasRun = false;
  /** Why it is to start no more. */
  #leaving: Cause | undefined;
  #retired = false;
  #gone: Departure | undefined;
  #retry: NodeJS.Timeout | undefined;
  #finish: (code: Promise<number>) => void = () => {};

  /** Takes the lock and reads what is there, and changes nothing until `open`. Throws a UserError if it cannot. */
  constructor(config: LobbyConfig, options: SupervisorOptions) {
    this.#options = options;
    this.#files = new LobbyFiles(config, this.#problems, () => this.send({ type: 'look' }));
    this.#recorder = new Recorder(this.#files, this.#problems, options.onNews, () => this.send({ type: 'written' }));
    this.#publisher = new StatusPublisher(this.#files, this.#problems, options.onNews);
    this.done = new Promise((resolve) => {
      this.#finish = resolve;
    });
    try {
      this.#leftover = findLeftover(this.#files.directory, this.#files.config, (message) => this.#say(message));
    } catch (error) {
      this.#files.close(false, true);
      throw error;
    }
  }

  get config(): LobbyConfig {
    return this.#files.config;
  }

  /** Whether the last supervisor's game still runs, and waits to be taken over. */
  get adopts(): boolean {
    return this.#leftover?.alive !== undefined;
  }

  get gone(): boolean {
    return this.#gone !== undefined;
  }

  /** Why the game could not be adopted after a detach. */
  get undetachable(): string | undefined {
    const { lasting, journal } = this.#files.directory;
    if (!this.#run) return undefined;
    if (this.#run.settings.terminal) return 'its game runs on a terminal, which would close';
    return lasting ? journal.problem : 'it has no --statdir or --logdir to leave its journal in';
  }

  open(): void {
    this.#files.open();
    this.#recorder.expireVisits(Date.now(), true);
    for (const filing of this.#leftover?.unwritten ?? []) this.#recorder.store.add(filing);
  }

  /** Lets go of a lobby that has no game of its own running. */
  close(): Promise<number> {
    if (this.#leftover?.alive) closePipes(this.#leftover.alive.pipes);
    this.#depart({ type: 'exited', cause: 'drained' });
    return this.done;
  }

  signal(signal: 'drain' | 'quit'): void {
    this.send({ type: 'signal', signal });
  }

  detach(): string | undefined {
    const refusal = this.undetachable;
    if (refusal === undefined) this.send({ type: 'detach' });
    return refusal;
  }

  /** The one way in. A message sent while another is being handled waits its turn. */
  send(message: Message): void {
    if (this.#inbox.push(message) > 1) return;
    for (let next: Message | undefined = message; next; this.#inbox.shift(), next = this.#inbox[0]) {
      // One lobby's bug must not end the process that hosts the others.
      try {
        if (this.#gone && next.type !== 'written') continue;
        this.#followClock();
        this.#handle(next, Date.now());
        if (next.type === 'retry') this.#problems.set('fault');
      } catch (error) {
        this.#problems.fault(error);
      }
    }
    if (this.#retry || this.#gone || !this.#problems.has('journal', 'stats', 'wake', 'fault')) return;
    this.#retry = setTimeout(() => this.send({ type: 'retry' }), RETRY).unref();
  }

  #handle(message: Message, now: number): void {
    switch (message.type) {
      case 'take-over':
        this.#takeOver(now);
        break;
      case 'look':
        this.#look(now);
        break;
      case 'retry':
        this.#retry = undefined;
        if (this.#heldPort.problem) void this.#heldPort.release();
        this.#checkpoint();
        this.#look(now);
        break;
      case 'reconfigure':
        this.#retired = !message.config;
        this.#files.baseline = message.config ?? this.#files.baseline;
        if (!this.#state) void this.#heldPort.release();
        this.#look(now);
        break;
      case 'signal':
        this.#leaving = message.signal === 'quit' ? 'quit' : (this.#leaving ?? 'drained');
        this.#takeOver(now);
        this.#advance(message, now);
        break;
      case 'tick':
      case 'knock':
      case 'output':
      case 'reply':
      case 'not-frozen':
      case 'orphaned':
      case 'ended':
        this.#advance(message, now);
        break;
      case 'launched':
        this.#launched(message.launched, now);
        break;
      case 'not-launched':
        this.#notLaunched(message.error, now);
        break;
      case 'written':
        this.#problems.set('records', this.#recorder.store.problem);
        if (!this.#recorder.store.problem) this.#checkpoint();
        this.#regulate();
        break;
      case 'flushed':
        this.#regulate();
        break;
      case 'detach':
        if (this.#run) this.#depart({ type: 'detached' });
        else this.signal('drain');
        break;
      default:
        message satisfies never;
    }
  }

  #perform(effect: Effect, state: LobbyState): void {
    switch (effect.type) {
      case 'launch':
        this.#launch();
        break;
      case 'cancel':
        this.#cancel.abort();
        break;
      case 'close-match':
        // The run's match book has done it.
        break;
      default:
        this.#run?.perform(effect, state);
    }
  }

  #look(now: number): void {
    this.#takeOver(now);
    if (this.#state?.rules.freeze && this.#files.takeNeed()) this.#advance({ type: 'needed' }, now);
    this.#advance(this.#state ? this.#readControls(now) : { type: 'tick' }, now);
  }

  #readControls(now: number): StepEvent {
    const { directory } = this.#files;
    const fresh = this.#files.read(now);
    if (directory !== this.#files.directory) this.#checkpoint();
    const known = this.#state?.controls ?? fresh;
    const controls = withKnownTimes(fresh, known, now);
    return JSON.stringify(controls) === JSON.stringify(known) ? { type: 'tick' } : { type: 'controls', controls };
  }

  /** Puts one event to `step`, after all that the game has printed. */
  #advance(event: StepEvent, now: number): void {
    const run = this.#run;
    if (!this.#state) {
      this.#rest(now, event.type === 'knock');
      return;
    }
    if (event.type === 'ended') this.#say(`the game ${event.how}`);
    const known = run?.drain(this.#state, now) ?? this.#state;
    this.#state = known;
    // A stop for a neighbour's sake rests on the files as they are now: its supervisor may have died without a word.
    const doubtful =
      event.type === 'output' && known.controls.peer.up && known.phase.name === 'running' && dueStop(known, now);
    const given = doubtful ? this.#readControls(now) : event;
    const { state, effects } = run ? run.step(known, given, now) : step(known, given, now);
    this.#state = state;
    this.#files.remember(historyAfter(this.#files.history, state, now));
    if (event.type === 'ended') this.#closeRun();
    if (state.phase.name === 'exited') {
      this.#stopped(state.phase.cause, now);
      return;
    }
    this.#alarm.set(earliest([nextDeadline(state, now), this.#recorder.expireVisits(now)], now));
    // Effects come first: the sooner a stop follows its decision, the less a join can slip in between.
    for (const effect of effects) this.#perform(effect, state);
    if (runOf(state)?.readyAt != null && this.#run?.port.locate()) this.#checkPort(this.#run);
    this.#publisher.publish(state, this.#run, now);
    this.#regulate();
  }

  #regulate(): void {
    if (!this.#run?.regulate()) return;
    this.#checkpoint();
    this.#run.regulate();
  }

  /** What a stopped lobby does: it leaves, starts, or waits with its port held. */
  #rest(now: number, knocked: boolean): void {
    const files = this.#files;
    const { once } = this.#options;
    if (this.#leaving || this.#retired) {
      this.#depart({ type: 'exited', cause: this.#leaving ?? 'down' });
      return;
    }
    const controls = files.read(now);
    if (once) {
      // A `down` written since the service manager asked the start rules is older than this start, and must still hold.
      const held = files.config.ring && isHeldDown(controls, now);
      if (held) this.#stopped('down', now);
      else this.#activate(controls, once.start, false);
      return;
    }
    const { wake, sleep } = files.baseline;
    const verdict = mayStart(controls, files.history, now, { knocked, sleeps: sleep > 0 });
    if (verdict.start) {
      this.#say(explainStart(verdict.reason));
      this.#activate(controls, now, verdict.reason === 'knock');
      return;
    }
    const holds = wake && (verdict.refusal === 'braked' || verdict.refusal === 'unneeded');
    if (holds) this.#heldPort.hold(files.next, files.history.boot);
    else void this.#heldPort.release();
    this.#problems.set('wake', holds ? this.#heldPort.problem : undefined);
    files.writeStats({ asleep: (holds && this.#heldPort.holds) || undefined }, now);
    const again = verdict.refusal === 'braked' && !holds ? now + LOOK_AGAIN : undefined;
    this.#alarm.set(earliest([verdict.until, again, this.#recorder.expireVisits(now)], now));
  }

  /** `start` is from before `controls` were read, so that any control written since counts. */
  #activate(controls: Controls, start: number, knocked: boolean): void {
    const { next, history } = this.#files;
    const woken = knocked ? wokenAfter(history, next.game.arrival, next.game.wake.transport === 'tcp', start) : null;
    this.#state = { ...activate(rulesOf(next), start, history.retryAt !== null, controls), woken };
    this.#alarm.set(undefined);
    this.#problems.set('wake');
    this.#launch();
  }

  #stopped(cause: Cause, now: number): void {
    const files = this.#files;
    this.#state = undefined;
    files.clearStats();
    if (this.#options.once) {
      this.#say(`exiting: ${CAUSES[cause].words}`);
      this.#depart({ type: 'exited', cause });
      return;
    }
    const verdict = mayStart(files.read(now), files.history, now);
    const failed = !verdict.start && verdict.refusal === 'failed';
    this.#say(failed ? explainStopped(verdict, files.history, now) : `stopped: ${CAUSES[cause].words}`);
    // Later than the stop, so that no start shares its millisecond.
    this.#alarm.set(now + 1);
  }

  #launch(): void {
    this.#cancel = new AbortController();
    const { signal } = this.#cancel;
    const attempt = async (): Promise<Launched> => {
      // Whoever asked for the launch finishes its own step first.
      await Promise.resolve();
      const config = this.#files.configure();
      this.#files.clearStats();
      this.#token = newToken();
      this.#checkpoint();
      // From here on it must not read as stopped. With a `prepare` to wait for, it also has time to look around.
      this.send({ type: config.prepare.length > 0 ? 'look' : 'tick' });
      return launch(config, this.#files.directory.runDir, this.#token, signal, () => this.#heldPort.release());
    };
    attempt().then(
      (launched) => this.send({ type: 'launched', launched }),
      (error: unknown) => this.send({ type: 'not-launched', error }),
    );
  }

  #launched({ process, pipes, warning }: Launched, now: number): void {
    const { config } = this.#files;
    if (!this.#state) return;
    const { state, effects } = step(this.#state, { type: 'spawned', rules: rulesOf(config) }, now);
    this.#state = state;
    const settings = runSettings(config, process.identity, now);
    this.#attach(new Recording(config, this.#recorder, { settings, lobby: state }), process, pipes);
    this.#files.placement.move(process.identity.pid, 'busy');
    this.send({ type: 'look' });
    for (const effect of effects) this.#perform(effect, state);
    for (const source of ['launch', 'long line', 'freeze', 'port'] as const) this.#problems.set(source);
    this.#say(`started the game (pid ${process.identity.pid})`);
    if (warning) this.#say(warning);
  }

  #notLaunched(error: unknown, now: number): void {
    this.#token = undefined;
    this.#checkpoint();
    const reason = hideSecrets(describeError(error), secretsOf(this.config));
    if (error instanceof UserError && !this.#hasRun && !this.config.ring) {
      this.#files.clearStats();
      this.#depart({ type: 'unstartable', error: new UserError(reason) });
      return;
    }
    if (!this.#cancel.signal.aborted) this.#problems.set('launch', reason);
    this.#advance({ type: 'not-spawned' }, now);
  }

  #attach(recording: Recording, process: GameProcess, pipes: Pipes): void {
    const { game, statdir, wake, freeze } = this.config;
    const replyFile = wake || freeze > 0 ? join(statdir, REPLY_FILE) : '';
    const send = (event: RunEvent): void => void (this.#run === run && this.send(event));
    const run: GameRun = new GameRun(recording, process, pipes, {
      ...this.#options,
      game,
      recorder: this.#recorder,
      replyFile,
      send,
    });
    this.#run = run;
    this.#hasRun = true;
    this.#checkpoint();
  }

  #closeRun(): void {
    const run = this.#run;
    if (!run) return;
    [this.#run, this.#token] = [undefined, undefined];
    run.close(true);
    if (this.#state?.crash) this.#checkPort(run, true);
    this.#files.placement.release();
    this.#files.clearStats();
    removePipes(this.#files.directory.runDir);
    this.#checkpoint();
  }

  #checkPort({ settings, port }: GameRun, ended = false): void {
    this.#problems.set('port', takenPort(this.config.game, settings.port, ended ? undefined : port.endpoint?.port));
  }

  #takeOver(now: number): void {
    const left = this.#leftover;
    if (!left) return;
    const { run, alive, token, offset, frames } = left;
    if (!alive && token !== undefined) signalFamily({ token }, 'SIGKILL');
    const recording = run && new Recording(this.config, this.#recorder, run);
    const clockStep = offset === undefined ? 0 : stepSince(offset);
    const state = recording?.replay(left, now - clockStep);
    this.#leftover = undefined;
    if (recording && state && alive) {
      const { identity } = recording.settings;
      const adopted = forAdoption(state);
      [this.#state, this.#token, this.#offset] = [adopted.state, token ?? '', this.#offset - clockStep];
      this.#files.placement.resume(alive.run.meter ?? null);
      this.#attach(
        recording,
        GameProcess.adopt(identity, { token: token ?? '', output: alive.pipes.outputs[0]?.fd }),
        alive.pipes,
      );
      this.#followClock();
      for (const effect of adopted.effects) this.#perform(effect, adopted.state);
      this.#say(`adopted the running game (pid ${identity.pid})`);
      return;
    }
    if (recording) {
      recording.finish(frames.at(-1)?.time ?? now);
      this.#say('the last game ended with no supervisor; its log and any match have been recovered');
    }
    removePipes(this.#files.directory.runDir);
    this.#files.clearStats();
    this.#checkpoint();
  }

  /** Durations run on the monotonic clock: when the wall clock is set, the times that they count from move with it. */
  #followClock(): void {
    const by = stepSince(this.#offset);
    if (by === 0) return;
    const now = Date.now();
    this.#offset += by;
    this.#state &&= afterClockStep(this.#state, by, now);
    this.#run?.followClock(by);
    this.#files.remember(historyAfterClockStep(this.#files.history, by, now));
    this.#alarm.set(now);
    this.#checkpoint();
  }

  #checkpoint(): void {
    if (this.#leftover || this.#gone?.type === 'detached') return;
    const run = this.#state && this.#run && { ...this.#run.save(this.#state), meter: this.#files.placement.meter() };
    this.#recorder.checkpoint({ token: this.#token, run, offset: this.#offset });
  }

  #depart(departure: Departure): void {
    if (this.#run) this.#checkpoint();
    this.#run?.close(false);
    this.#run = undefined;
    this.#gone = departure;
    this.#state = undefined;
    this.#alarm.set(undefined);
    this.#files.stopWatching();
    clearTimeout(this.#retry);
    this.#finish(this.#leave(departure));
  }

  async #leave(departure: Departure): Promise<number> {
    const detached = departure.type === 'detached';
    if (!detached && !this.#leftover) this.#files.writeStats({ asleep: undefined }, Date.now());
    await this.#heldPort.release();
    const written = await this.#recorder.store.close();
    this.#problems.keepOnly('launch', 'records', 'port');
    this.#files.close(detached, this.#leftover !== undefined || !written);
    if (departure.type === 'unstartable') throw departure.error;
    if (detached) return 0;
    return written ? CAUSES[departure.cause].code : EXIT_UNWRITTEN;
  }

  #say(message: string): void {
    this.#options.onNews({ type: 'notice', message });
  }
}
