import { describeError } from '../../base/errors.ts';
import { fill } from '../../base/input/placeholders.ts';
import { type Stopping, stopsLeftovers } from '../../core/lobby/ladder.ts';
import type { Effect, LobbyState, Rung, Step, StepEvent } from '../../core/lobby/state.ts';
import type { Identity } from '../../io/process/family.ts';
import { haveNoConsole } from '../../io/process/follow.ts';
import type { GameProcess } from '../../io/process/game-process.ts';
import type { Pipes } from '../../io/process/pipes.ts';
import { gamedigFault } from '../../io/wire/gamedig.ts';
import type { LobbyConfig } from '../../setup/config/lobby.ts';
import { type Game, gamedigTypeOf } from '../../setup/games/game.ts';
import { sayCommand } from '../../setup/games/say.ts';
import type { RunSettings, SavedRun } from './checkpoint.ts';
import type { SupervisorOptions } from './events.ts';
import { GamePort } from './game-port.ts';
import { Intake } from './intake.ts';
import type { Recorder } from './recorder.ts';
import type { Recording } from './recording.ts';
import { StopWitness } from './stop-witness.ts';
import type { WorldGuard } from './world-guard.ts';

/** What a run has to tell its lobby. `flushed` is that its lines have gone out, so that it may be able to take more. */
export type RunEvent =
  | Extract<
      StepEvent,
      {
        type: 'output' | 'reply' | 'knock' | 'not-frozen' | 'writing' | 'outlived' | 'succeeded' | 'orphaned' | 'ended';
      }
    >
  | { type: 'flushed' };

export type RunEffect = Exclude<Effect, { type: 'launch' | 'cancel' | 'interrupt' | 'save' | 'close-match' }>;

export interface RunContext extends SupervisorOptions {
  game: Game;
  recorder: Recorder;
  guard: WorldGuard;
  /** Where the game's last reply is kept. Empty for nowhere. */
  replyFile: string;
  delivered: SavedRun['delivered'];
  send(event: RunEvent): void;
  checkpoint(): void;
}

/** One life of a game: its processes, pipes, port and settings. It carries out effects, and decides nothing. */
export class GameRun {
  readonly settings: RunSettings;
  readonly port: GamePort;
  /** Set while the game is being stopped. */
  witness: StopWitness | undefined;
  readonly #context: RunContext;
  readonly #recording: Recording;
  readonly #process: GameProcess;
  readonly #intake: Intake;
  /** When the console was asked for a count that has not come yet. */
  #askedAt: number | undefined;
  #checkedGamedig = false;
  #delivered: SavedRun['delivered'];
  /** The last rung was climbed before the game had opened its port. */
  #toldBlindly: boolean;
  #printed = false;
  #closed = false;

  constructor(recording: Recording, process: GameProcess, pipes: Pipes, context: RunContext) {
    const { send, onNews, echo, game, replyFile } = context;
    this.settings = recording.settings;
    this.#context = context;
    this.#recording = recording;
    this.#process = process;
    this.#delivered = context.delivered;
    this.#toldBlindly = Boolean(context.delivered) && !process.server;
    process.listen({
      holder: (pids) => this.port.holder(pids),
      moved: () =>
        void setImmediate(() => {
          context.checkpoint();
          send({ type: 'output' });
        }),
      outlived: () => send({ type: 'outlived' }),
      succeeded: () => send({ type: 'succeeded' }),
      orphaned: (code) => send({ type: 'orphaned', code }),
      ended: (code, how) => {
        const end = (): void => send({ type: 'ended', code, how });
        if (this.witness && context.guard.world.length > 0) void this.witness.flush().then(end);
        else end();
      },
    });
    const { phase } = recording.interpreter.state;
    if (phase.name === 'stopping' && phase.cause !== 'outlived') this.#witness(phase);
    this.port = new GamePort(game, this.settings, process, replyFile);
    this.#intake = new Intake(pipes, () => send({ type: 'output' }));
    recording.output.connect(echo, () => send({ type: 'flushed' }));
    recording.onEvent = (event) => {
      if (event.type === 'count' && this.#askedAt !== undefined) {
        send({ type: 'reply', askedAt: this.#askedAt, reply: { humans: event.humans } });
        this.#askedAt = undefined;
      }
      onNews({ type: 'game', event });
    };
  }

  /** Each is told of every line from now on, without its passwords. */
  get listeners(): Set<(line: string) => void> {
    return this.#recording.listeners;
  }

  /** The process that stands for the game. */
  get identity(): Identity {
    return this.#process.identity;
  }

  /** Both its port and its output have been seen. */
  get inSight(): boolean {
    return this.#printed && this.#process.server !== undefined;
  }

  /** Takes in all that the game has printed, and gives the state after it. */
  drain(state: LobbyState, now: number): LobbyState {
    const { interpreter, output } = this.#recording;
    interpreter.state = state;
    this.#intake.drain(this.#context.recorder.journal, now, (stream, bytes) => {
      this.#printed = true;
      if (stream === 'stdout') output.raw(bytes);
      interpreter.feed(stream, bytes, now);
    });
    this.#recording.catchingUp = false;
    return interpreter.state;
  }

  /** `step`, with the match book and the journal following it. */
  step(state: LobbyState, event: StepEvent, now: number): Step {
    const { interpreter, output } = this.#recording;
    interpreter.state = state;
    if (event.type === 'ended') interpreter.endLines(now);
    else if (event.type !== 'rules' && this.#hasComeUp(state, now)) interpreter.dispatch({ type: 'came-up' }, now);
    interpreter.dispatch(event.type === 'ended' ? { ...event, lines: output.lastLines() } : event, now);
    if (interpreter.state !== state && event.type !== 'ended') {
      this.#context.recorder.journal.append('state', now, Buffer.from(JSON.stringify(interpreter.state)));
    }
    return { state: interpreter.state, effects: interpreter.effects.splice(0) };
  }

  perform(effect: RunEffect, state: LobbyState): void {
    const { send, game } = this.#context;
    switch (effect.type) {
      case 'climb':
        if (state.phase.name === 'stopping' && !this.witness && !stopsLeftovers(state.phase))
          this.#witness(state.phase);
        if (effect.rung !== state.rules.firstRung) this.witness?.escalate(effect.rung);
        if (effect.rung !== 'ask' || !this.witness || game.stop.first === undefined) this.#climb(effect.rung);
        else this.#beginAsking(game.stop.first).catch((error: unknown) => this.#context.recorder.problems.fault(error));
        break;
      case 'call-off':
        this.#toldBlindly = false;
        this.witness?.close();
        this.witness = undefined;
        this.#deliver(null);
        break;
      case 'abandon':
        send({ type: 'ended', code: null, how: 'survived SIGKILL, and is given up' });
        break;
      case 'ask':
        this.#ask(effect.at);
        break;
      case 'freeze':
        this.#freeze(state.rules.capacity);
        break;
      case 'thaw':
        this.port.thaw();
        break;
      case 'warn':
        if (game.say !== undefined) this.#command(sayCommand(game, effect.text)).catch(() => {});
        break;
      default:
        effect satisfies never;
    }
  }

  #freeze(capacity: number): void {
    const { send, recorder } = this.#context;
    try {
      this.port.freeze(capacity, (sure) => send({ type: 'knock', unsure: !sure }));
    } catch (error) {
      recorder.problems.set('freeze', `freeze: the game is left running: ${describeError(error)}`);
      send({ type: 'not-frozen' });
    }
  }

  #ask(askedAt: number): void {
    const { game, send, recorder } = this.#context;
    if (game.query?.protocol === 'console') {
      this.#askedAt = askedAt;
      this.#intake.type(game.query.command ?? '');
    } else {
      this.port
        .ask()
        .then(async (reply) => {
          send({ type: 'reply', askedAt, reply });
          if (!reply && this.port.endpoint) await this.#checkGamedig();
        })
        .catch((error: unknown) => recorder.problems.fault(error));
    }
  }

  /** A type that gamedig lacks would otherwise only show as no answer. */
  async #checkGamedig(): Promise<void> {
    const type = gamedigTypeOf(this.#context.game.query);
    if (type === undefined || this.#checkedGamedig) return;
    this.#checkedGamedig = true;
    this.#context.recorder.problems.set('query', await gamedigFault(type));
  }

  #witness(phase: Stopping): void {
    const { guard, game, send } = this.#context;
    this.witness?.close();
    const witness = new StopWitness(this.#process, guard.world, phase, () => send({ type: 'writing' }));
    this.witness = witness;
    // A game that says it has saved, and then crashes on its way out, has a whole world.
    this.listeners.add((line) => {
      if (game.save?.isDone(line)) witness.wholeAt = Date.now();
    });
  }

  /** Nothing announces that a port has been opened, so it is looked for before the next rung. */
  #hasComeUp({ phase }: LobbyState, now: number): boolean {
    if (!this.#toldBlindly || phase.name !== 'stopping' || now < phase.deadline) return false;
    this.port.find();
    return this.#process.server !== undefined && !this.#process.over;
  }

  /** The profile's `stop.first` is given, and then the stop goes on, whatever has come of it. */
  async #beginAsking(first: string): Promise<void> {
    this.#process.resume();
    const { converse } = await import('./console.ts');
    const line = fill(first, { lobby: this.#recording.lobby });
    await converse(this, this.#intake.runDir, line, false).catch(() => {});
    if (!this.#closed && this.witness && this.#delivered === null) this.#climb('ask');
  }

  #climb(rung: Rung): void {
    const { command, signal } = this.settings.stop;
    const process = this.#process;
    const done = (): void => this.#deliver(rung);
    const bySignal = (): void => {
      process.signal(({ ask: signal, terminate: 'SIGTERM', kill: 'SIGKILL' } as const)[rung]);
      done();
    };
    if (!process.server) this.port.find();
    this.#toldBlindly = !process.server;
    // Someone else may have paused it, and a paused process heeds nothing but SIGKILL.
    process.resume();
    process.expectEnd();
    if (rung === 'ask' && process.over) done();
    else if (rung !== 'ask' || command === undefined) bySignal();
    else if (this.#type(command)) done();
    else {
      // Once the command is out, the game may be saving. A failure after that is left to the next rung.
      this.port
        .rcon(command, done)
        .catch(() => this.#delivered === null && !this.#closed && !process.over && bySignal());
    }
  }

  /** Journals how far a stop has really got, so that the next supervisor neither repeats it nor leaves it out. */
  #deliver(rung: Rung | null): void {
    this.#delivered = rung;
    this.#context.checkpoint();
    this.#context.guard.noteStopping();
  }

  #type(line: string): boolean {
    return !haveNoConsole(this.#process.pids()) && this.#intake.type(line);
  }

  /** By the console, or else by RCON. */
  async #command(line: string): Promise<void> {
    if (!this.#type(line)) await this.port.rcon(line);
  }

  /** Sends lines on their way, and reads no faster than the records and logs can follow. True if a checkpoint is due. */
  regulate(): boolean {
    const { recorder } = this.#context;
    const { output } = this.#recording;
    output.flushSoon();
    recorder.problems.set('logs', output.problem);
    recorder.problems.set('journal', recorder.journal.problem);
    this.#intake.setPaused(output.congested || recorder.behind);
    return recorder.needsCheckpoint || output.full;
  }

  retune(config: LobbyConfig): void {
    this.#recording.retune(config);
    this.port.wakeports = config.wakeports;
  }

  followClock(step: number, state: LobbyState): void {
    this.#recording.followClock(step, state);
  }

  /** To be turned into JSON at once. */
  save(): SavedRun {
    const { interpreter, output } = this.#recording;
    return {
      settings: this.settings,
      lobby: interpreter.state,
      machine: interpreter.save(),
      log: output.mark(Date.now()),
      server: this.#process.server,
      delivered: this.#delivered,
    };
  }

  /** With `ended` it finishes the logs. Without, it leaves them and the game for the next supervisor. */
  close(ended: boolean): void {
    this.#closed = true;
    this.witness?.close();
    this.#process.release();
    this.port.close();
    this.#intake.close();
    if (ended) this.#recording.output.finish();
    else this.#recording.output.release();
  }
}
