import { join } from 'node:path';
import { sessionOf } from '../config/lobby.ts';
import { rulesOf } from '../config/rules.ts';
import { describeError, UserError } from '../errors.ts';
import type { Cause } from '../lobby/causes.ts';
import type { Controls } from '../lobby/controls.ts';
import { activate, type LobbyEvent, type LobbyState, type Rung } from '../lobby/state.ts';
import { nextDeadline } from '../lobby/step.ts';
import { dueStop } from '../lobby/stop-table.ts';
import { GameProcess } from '../process/game-process.ts';
import { type Pipes, removePipes, reopenPipes } from '../process/pipes.ts';
import { historyAfter } from '../ring/history.ts';
import { Alarm } from './alarm.ts';
import { Bulletin } from './bulletin.ts';
import type { Checkpoint, Recovered, SavedRun } from './checkpoint.ts';
import { Intake } from './intake.ts';
import { launch } from './launch.ts';
import { LogInterpreter } from './log-interpreter.ts';
import { beginRecording, type Recording, replayJournal } from './recording.ts';
import type { Station, Tenant } from './station.ts';

/** `unstartable` is a lone lobby whose game cannot be run at all, so that trying again would only delay the news. */
export type Outcome =
  { type: 'exited'; cause: Cause } | { type: 'detached' } | { type: 'unstartable'; error: UserError };

interface LiveRun extends Recording {
  process: GameProcess;
  intake: Intake;
}

/** One activation of a lobby. It feeds events to the machine and carries out the effects; it decides nothing. */
export class Activation implements Tenant {
  readonly #station: Station;
  readonly #bulletin: Bulletin;
  readonly #alarm = new Alarm(() => this.#station.guard(() => this.news()));
  #onEnd: ((outcome: Outcome) => void) | undefined;
  #machine: LogInterpreter;
  #run: LiveRun | undefined;
  #token: string | undefined;
  #cancel = new AbortController();
  #hasRun = false;

  private constructor(station: Station, machine: LogInterpreter, onEnd: (outcome: Outcome) => void) {
    this.#station = station;
    this.#machine = machine;
    this.#onEnd = onEnd;
    this.#bulletin = new Bulletin(station);
    station.tenant = this;
  }

  /** `start` is from before `controls` were read, so that any control written since counts. */
  static begin(station: Station, start: number, controls: Controls, onEnd: (outcome: Outcome) => void): Activation {
    const { config, history } = station;
    const state = activate(rulesOf(config), start, history.retryAt !== null, controls);
    const activation = new Activation(
      station,
      new LogInterpreter({ game: config.game, session: '' }, state, {}),
      onEnd,
    );
    void activation.#launch();
    return activation;
  }

  static adopt(station: Station, recovered: Recovered, saved: SavedRun, onEnd: (outcome: Outcome) => void): Activation {
    const { runDir } = station.premises;
    const { pid } = saved.identity;
    const pipes = reopenPipes(runDir, pid, saved.console);
    const recording = replayJournal(station, recovered, saved, Date.now());
    const { machine } = recording;
    machine.state = withoutShutdown(machine.state);
    const activation = new Activation(station, machine, onEnd);
    const token = recovered.token ?? '';
    activation.#token = token;
    station.recovered = undefined;
    station.placement.resume(saved.meter);
    activation.#attach(recording, GameProcess.adopt(saved.identity, { token, output: join(runDir, 'stdout') }), pipes);
    station.say(`adopted the running game (pid ${pid})`);
    // The last supervisor may have died between deciding to stop and doing it.
    if (machine.state.phase.name === 'stopping')
      machine.effects.push({ type: 'climb', rung: machine.state.phase.rung });
    return activation;
  }

  news(): void {
    const controls = this.#station.look();
    const same = JSON.stringify(controls) === JSON.stringify(this.#machine.state.controls);
    this.#advance(same ? { type: 'tick' } : { type: 'controls', controls });
  }

  settled(): void {
    this.#run?.intake.regulate();
  }

  signal(signal: 'drain' | 'quit'): void {
    this.#advance({ type: 'signal', signal });
  }

  save(): Pick<Checkpoint, 'token' | 'run'> {
    if (!this.#run) return { token: this.#token };
    const { facts, machine, output, intake } = this.#run;
    intake.journalled = 0;
    const meter = this.#station.placement.meter();
    return {
      token: this.#token,
      run: { ...facts, lobby: machine.state, machine: machine.save(), log: output.mark(Date.now()), meter },
    };
  }

  /** Why the game could not be adopted after a detach. */
  get undetachable(): string | undefined {
    const { premises } = this.#station;
    if (!this.#run) return undefined;
    if (this.#run.facts.terminal) return 'its game runs on a terminal, which would close';
    return premises.lasting ? premises.journal.problem : 'it has no --statdir or --logdir to leave its journal in';
  }

  detach(): void {
    const run = this.#run;
    if (!run) {
      this.signal('drain');
      return;
    }
    this.#station.checkpoint();
    run.intake.close();
    run.output.release();
    run.process.release();
    this.#run = undefined;
    this.#end({ type: 'detached' });
  }

  #advance(event: LobbyEvent, drained = false): void {
    if (!this.#onEnd) return;
    const station = this.#station;
    const machine = this.#machine;
    const now = Date.now();
    if (!drained) this.#run?.intake.drain(now);
    const before = machine.state;
    machine.dispatch(event, now);
    const { state } = machine;
    station.remember(historyAfter(station.history, state, now));
    if (event.type === 'ended') this.#closeRun();
    else if (state !== before && this.#run) this.#journalState(state, now);
    if (state.phase.name === 'exited') {
      station.clearStats();
      this.#end({ type: 'exited', cause: state.phase.cause });
      return;
    }
    // Effects come first: the sooner a stop follows its decision, the less a join can slip in between.
    for (const effect of machine.effects.splice(0)) {
      if (effect.type === 'launch') void this.#launch();
      else if (effect.type === 'cancel') this.#cancel.abort();
      else if (effect.type === 'climb') this.#climb(effect.rung);
      else queueMicrotask(() => station.guard(() => this.#ended(null, 'survived SIGKILL, and is given up')));
    }
    this.#bulletin.post(state, this.#run?.facts, now);
    this.#alarm.set(nextDeadline(state, now));
    this.#run?.output.flushSoon(() => station.guard(() => this.#afterOutput()));
    this.#afterOutput();
  }

  #journalState(state: LobbyState, now: number): void {
    const body = Buffer.from(JSON.stringify(state));
    this.#station.premises.journal.append('state', now, body);
    if (this.#run) this.#run.intake.journalled += body.length;
  }

  #afterOutput(): void {
    if (!this.#run) return;
    this.#station.problems.set('logs', this.#run.output.problem);
    this.#station.noteJournal();
    this.#run.intake.regulate();
  }

  #onOutput(): void {
    const now = Date.now();
    this.#run?.intake.drain(now);
    const { state } = this.#machine;
    // A stop for a neighbour's sake rests on the files as they are now: its supervisor may have died without a word.
    if (state.controls.peer.up && state.phase.name === 'running' && dueStop(state, now)) this.news();
    else this.#advance({ type: 'tick' }, true);
  }

  async #launch(): Promise<void> {
    const station = this.#station;
    this.#cancel = new AbortController();
    // Whoever asked for the launch finishes its own step first.
    await Promise.resolve();
    const token = `${process.pid}-${Date.now()}-${Math.random().toString(36).slice(2)}`;
    try {
      const config = station.configure();
      station.clearStats();
      this.#token = token;
      station.checkpoint();
      if (config.prepare.length > 0) this.news();
      const session = sessionOf(config);
      const { process: game, pipes } = await launch(config, station.premises.runDir, token, this.#cancel.signal);
      const { logdir, debug } = config;
      const { name, console, terminal } = config.game;
      const facts = {
        game: name,
        identity: game.identity,
        since: Date.now(),
        session,
        logdir,
        debug,
        console,
        terminal,
      };
      const recording = beginRecording(station, facts, this.#machine.state);
      recording.machine.dispatch({ type: 'spawned', rules: rulesOf(config) }, facts.since);
      station.problems.set('launch');
      station.problems.set('long line');
      station.say(`started the game (pid ${game.identity.pid})`);
      this.#attach(recording, game, pipes);
      station.placement.move(game.identity.pid, 'busy');
      station.guard(() => this.news());
    } catch (error) {
      station.guard(() => this.#notLaunched(error));
    }
  }

  #notLaunched(error: unknown): void {
    const station = this.#station;
    this.#token = undefined;
    station.checkpoint();
    if (error instanceof UserError && !this.#hasRun && !station.config.ring) {
      station.clearStats();
      this.#end({ type: 'unstartable', error });
      return;
    }
    if (!this.#cancel.signal.aborted) station.problems.set('launch', describeError(error));
    this.#advance({ type: 'not-spawned' });
  }

  #attach(recording: Recording, game: GameProcess, pipes: Pipes): void {
    const station = this.#station;
    recording.output.echo = station.options.echo;
    const intake = new Intake(station, recording, pipes, () => station.guard(() => this.#onOutput()));
    this.#machine = recording.machine;
    this.#run = { ...recording, process: game, intake };
    this.#hasRun = true;
    game.listen({
      orphaned: (code) => station.guard(() => this.#advance({ type: 'orphaned', code })),
      ended: (code, how) => station.guard(() => this.#ended(code, how)),
    });
    station.checkpoint();
  }

  #climb(rung: Rung): void {
    const { command, signal } = this.#station.config.game.stop;
    if (rung === 'ask' && command !== undefined && this.#run?.intake.type(command)) return;
    this.#run?.process.signal(rung === 'ask' ? signal : rung === 'terminate' ? 'SIGTERM' : 'SIGKILL');
  }

  #ended(code: number | null, how: string): void {
    this.#station.say(`the game ${how}`);
    this.#advance({ type: 'ended', code });
  }

  #closeRun(): void {
    const [station, run] = [this.#station, this.#run];
    if (!run) return;
    [this.#run, this.#token] = [undefined, undefined];
    run.process.release();
    run.intake.close();
    run.output.finish();
    station.placement.release();
    station.clearStats();
    station.guard(() => removePipes(station.premises.runDir));
    station.checkpoint();
  }

  #end(outcome: Outcome): void {
    const onEnd = this.#onEnd;
    this.#onEnd = undefined;
    this.#alarm.set(undefined);
    this.#station.tenant = undefined;
    onEnd?.(outcome);
  }
}

/** It was the last supervisor that was asked to end, not this one. A stop already begun goes on, as a crash would. */
function withoutShutdown(state: LobbyState): LobbyState {
  const { phase } = state;
  const cut = phase.name === 'stopping' && (phase.cause === 'drained' || phase.cause === 'quit');
  return { ...state, shutdown: null, phase: cut ? { ...phase, cause: 'crash' } : phase };
}
