import { describeError, orNothing, UserError } from '../../base/errors.ts';
import { hideSecrets } from '../../base/text/secrets.ts';
import { CAUSES, type Cause, EXIT_UNWRITTEN } from '../../core/lobby/causes.ts';
import { earliest, withKnownTimes } from '../../core/lobby/controls.ts';
import { endedCleanly } from '../../core/lobby/restart-loop.ts';
import { withSaving } from '../../core/lobby/saving.ts';
import { type LobbyState, runOf, type Signal, type Step, type StepEvent } from '../../core/lobby/state.ts';
import { nextDeadline, step, stopsOnFiles } from '../../core/lobby/step.ts';
import { doorwayOf } from '../../core/ring/doorway.ts';
import { historyAfter, historyAfterClockStep } from '../../core/ring/history.ts';
import { type LobbyConfig, secretsOf } from '../../setup/config/lobby.ts';
import { liveRules, rulesOf } from '../../setup/config/rules.ts';
import { Alarm } from './alarm.ts';
import { answer } from './answers.ts';
import { stepSince, wallOffset } from './clock.ts';
import type { Supervisor, SupervisorOptions } from './events.ts';
import { HeldPort } from './held-port.ts';
import type { Launched } from './launch.ts';
import { LobbyFiles } from './lobby-files.ts';
import { type GameMessage, LobbyGame } from './lobby-game.ts';
import { Mailbox } from './mailbox.ts';
import { MemoryWatch } from './memory-watch.ts';
import { Problems } from './problems.ts';
import { type Caller, Starter } from './starter.ts';
import { StatusPublisher } from './status-publisher.ts';
import { afterClockStep } from './stored-state.ts';
import { Tenancy } from './tenancy.ts';

export type Message =
  | GameMessage
  | Extract<StepEvent, { type: 'signal' }>
  /** Only deal with what the last supervisor left. A `look` does that too. */
  | { type: 'take-over' }
  /** Files may have changed, or a deadline has come. */
  | { type: 'look' }
  | { type: 'retry' }
  /** A command waits for the game, so a sleeping one is to start. */
  | { type: 'errand' }
  /** Settings: the live ones for now, and the rest from the next start. With none, it leaves once it has stopped. */
  | { type: 'reconfigure'; config: LobbyConfig | undefined }
  | { type: 'detach' };

/** An error is that of a lone lobby whose game cannot be run at all, so that trying again would only delay the news. */
type Departure = Cause | 'detached' | UserError;

/**
 * Supervises one lobby. Everything that happens to it comes in through `send`, is put to `step` or to the start rules,
 * and leaves as effects and stat files. It decides nothing itself.
 */
export class LobbySupervisor implements Supervisor {
  readonly done: Promise<number>;
  gone = false;
  readonly #options: SupervisorOptions;
  readonly #files: LobbyFiles;
  readonly #game: LobbyGame;
  readonly #memory: MemoryWatch;
  readonly #tenancy: Tenancy;
  readonly #starter: Starter;
  readonly #publisher: StatusPublisher;
  readonly #problems: Problems;
  readonly #mailbox = new Mailbox<Message>((message) => this.#problems.contain(() => this.#handle(message)));
  readonly #heldPort = new HeldPort(
    () => this.#files,
    () => this.send({ type: 'knock' }),
    () => this.send({ type: 'look' }),
    () => this.#tenancy.outlook(Date.now()),
  );
  readonly #alarm = new Alarm(() => this.send({ type: 'look' }));
  /** Undefined while the lobby is stopped. */
  #state: LobbyState | undefined;
  #offset = wallOffset();
  /** Why it is to start no more. */
  #leaving: Cause | undefined;
  #retired = false;
  #finish: (code: Promise<number>) => void = () => {};

  /** Takes the lock and reads what is there, and changes nothing until `open`. Throws a UserError if it cannot. */
  constructor(config: LobbyConfig, options: SupervisorOptions) {
    this.#problems = new Problems(
      (message) => orNothing(() => options.onNews({ type: 'notice', message })),
      () => this.send({ type: 'retry' }),
    );
    this.#options = { ...options, onNews: (news) => this.#problems.contain(() => options.onNews(news)) };
    const send = (message: Message): void => this.send(message);
    this.#files = new LobbyFiles(
      config,
      this.#problems,
      () => this.send({ type: 'look' }),
      (request, line) =>
        answer(
          { files: this.#files, game: this.#game, publisher: this.#publisher, problems: this.#problems, send },
          request,
          line,
        ),
    );
    this.#publisher = new StatusPublisher(this.#files, this.#problems, this.#options.onNews);
    this.done = new Promise((resolve) => {
      this.#finish = resolve;
    });
    try {
      this.#game = new LobbyGame(this.#files, this.#problems, this.#options, send);
    } catch (error) {
      this.#files.close(false, true);
      throw error;
    }
    this.#memory = new MemoryWatch(this.#files, this.#game, (message) => this.#say(message));
    this.#tenancy = new Tenancy(
      this.#files,
      this.#memory,
      options.room,
      () => this.send({ type: 'look' }),
      (why) => this.#say(why, true),
    );
    this.#starter = new Starter(this.#files, this.#tenancy, this.#heldPort, this.#problems, this.#options);
  }

  get config(): LobbyConfig {
    return this.#files.config;
  }

  /** Whether the last supervisor's game or `prepare` still runs, and waits to be taken over. */
  get adopts(): boolean {
    const { leftover } = this.#game;
    return (leftover?.pipes ?? leftover?.preparing) !== undefined;
  }

  /** Why the game could not be adopted after a detach. */
  get undetachable(): string | undefined {
    const { lasting, journal } = this.#files.directory;
    if (!this.#game.run) return undefined;
    return lasting ? journal.problem : 'it has no --statdir or --logdir to leave its journal in';
  }

  open(): void {
    this.#files.open();
    this.#tenancy.open();
    this.#game.recorder.tendVisits(Date.now(), true);
  }

  /** Lets go of a lobby that has started no game. */
  close(): Promise<number> {
    this.#depart('drained');
    return this.done;
  }

  signal(signal: Signal): void {
    this.send({ type: 'signal', signal });
  }

  detach(): string | undefined {
    const refusal = this.undetachable;
    if (refusal === undefined) this.send({ type: 'detach' });
    return refusal;
  }

  /** The one way in. */
  send(message: Message): void {
    this.#mailbox.send(message);
  }

  #handle(message: Message): void {
    if (this.gone && message.type !== 'written') return;
    this.#followClock();
    const [now, game] = [Date.now(), this.#game];
    const adopted = this.gone ? undefined : game.takeOver(now);
    if (adopted) {
      this.#enact(adopted);
      this.#retune(now);
    }
    switch (message.type) {
      case 'take-over':
        break;
      case 'look':
        this.#look(now);
        break;
      case 'errand':
        if (!this.#state && this.#heldPort.holds) this.#rest('errand', now);
        break;
      case 'retry':
        this.#heldPort.retry();
        if (this.#problems.has('requests')) this.#files.listen();
        game.checkpoint();
        this.#look(now);
        this.#problems.set('fault');
        break;
      case 'reconfigure':
        this.#retired = !message.config;
        this.#files.baseline = message.config ?? this.#files.baseline;
        this.#retune(now);
        this.#look(now);
        break;
      case 'signal':
        this.#leaving = message.signal === 'quit' ? 'quit' : (this.#leaving ?? 'drained');
        this.#advance(message, now);
        break;
      case 'knock':
      case 'needed':
      case 'output':
      case 'reply':
      case 'not-frozen':
      case 'saved':
      case 'writing':
      case 'outlived':
      case 'succeeded':
      case 'orphaned':
      case 'ended':
        this.#advance(message, now);
        break;
      case 'launching':
        this.#advance(this.config.prepare.length > 0 ? this.#readControls(now) : { type: 'tick' }, now);
        break;
      case 'launched':
        this.#launched(message.launched, now);
        break;
      case 'not-launched':
        this.#notLaunched(message.error, now);
        break;
      case 'written':
        this.#problems.set('records', game.recorder.store.problem);
        if (!game.recorder.store.problem) game.checkpoint();
        game.regulate();
        break;
      case 'flushed':
        game.regulate();
        break;
      case 'detach':
        if (game.run || (game.preparing && this.#files.directory.lasting)) this.#depart('detached');
        else this.signal('drain');
        break;
      default:
        message satisfies never;
    }
  }

  #enact({ state, effects }: Step): void {
    this.#state = state;
    this.#tenancy.follow(state);
    for (const effect of effects) {
      switch (effect.type) {
        case 'launch':
          this.#game.launch(state.start, (command) => this.#heldPort.makeWay(command));
          break;
        case 'cancel':
          this.#game.cancel();
          break;
        case 'interrupt':
          this.#game.interrupt();
          break;
        case 'save':
          this.#game.save();
          break;
        case 'close-match':
          // The run's match book has done it.
          break;
        case 'ask': {
          const { run } = this.#game;
          this.#heldPort.afterHandover(() => void (run === this.#game.run && run?.perform(effect, state)));
          break;
        }
        default:
          if (effect.type === 'climb') this.#game.saver?.close();
          this.#game.run?.perform(effect, state);
      }
    }
    this.#heldPort.follow(doorwayOf(state, Date.now()));
  }

  /** Only changes what is known. The look that follows decides, on the files as they are. */
  #retune(now: number): void {
    const [state, game] = [this.#state, this.#game];
    game.retune(now);
    if (game.run) game.noteWorld();
    const event = { type: 'rules', rules: liveRules(this.config) } as const;
    if (state) this.#enact(game.run ? game.run.step(state, event, now) : step(state, event, now));
  }

  #look(now: number): void {
    this.#advance(this.#state ? this.#readControls(now) : { type: 'tick' }, now);
  }

  #readControls(now: number): StepEvent {
    const { directory } = this.#files;
    const fresh = this.#files.read(now);
    if (directory !== this.#files.directory) this.#game.checkpoint();
    const known = this.#state?.controls ?? fresh;
    const controls = withKnownTimes(fresh, known, now);
    return JSON.stringify(controls) === JSON.stringify(known) ? { type: 'tick' } : { type: 'controls', controls };
  }

  /** Puts one event to `step`, after all that the game has printed. With the lobby stopped, the start rules get it. */
  #advance(heard: StepEvent, now: number): void {
    const game = this.#game;
    if (!this.#state) {
      this.#rest(heard.type === 'knock' ? 'player' : undefined, now);
      return;
    }
    const event = heard.type === 'ended' ? { ...heard, how: this.#memory.ended(this.#state, heard.how) } : heard;
    if (event.type === 'ended') this.#say(`the game ${event.how}`);
    const before = this.#state;
    let known = game.run?.drain(this.#state, now) ?? this.#state;
    known = withSaving(game.guard.withRoom(known), game.saver?.askedAt !== undefined, now);
    // Measuring takes longer than all the rest, so a line waits for it only if the decision may turn on it.
    const measuresLater = this.#heldPort.handsOver || (event.type === 'output' && this.config.maxmemory === undefined);
    if (event.type !== 'ended') {
      if (!measuresLater) this.#memory.read(known, now);
      known = this.#tenancy.withMemory(known, now);
    }
    this.#state = known;
    // Before the lobby is seen to have stopped, and before it can start again.
    const cutOff = event.type === 'ended' && game.judgeStop(event.code);
    const read = cutOff || stopsOnFiles(known, event, now) ? this.#readControls(now) : undefined;
    const given = event.type === 'controls' ? (read ?? event) : event;
    if (read?.type === 'controls' && given !== read) known = { ...known, controls: read.controls };
    const taken = game.run ? game.run.step(known, given, now) : step(known, given, now);
    const { state, effects } = this.#tenancy.admitting(taken, now);
    // Effects come first: the sooner a stop follows its decision, the less a join can slip in between.
    this.#enact({ state, effects });
    this.#files.remember(historyAfter(this.#files.history, state, now));
    if (event.type === 'ended') game.end(state.crash !== known.crash, !cutOff && endedCleanly(known, event.code));
    else if (runOf(state)?.readyAt !== runOf(before)?.readyAt) game.noteWorld();
    if (state.phase.name === 'exited') {
      this.#stopped(state.phase.cause, now);
      return;
    }
    this.#publish(state, now);
  }

  #publish(state: LobbyState, now: number): void {
    const game = this.#game;
    this.#publisher.publishFacts(state, game, now);
    this.#alarm.set(
      earliest([nextDeadline(state, now), this.#tenancy.nextReading(state, now), game.recorder.tendVisits(now)], now),
    );
    // Reading /proc takes tens of milliseconds, and a look follows the handover.
    if (!this.#heldPort.handsOver) {
      this.#memory.read(state, now);
      game.locate(state);
    }
    this.#publisher.publishStatus(state, game, this.#memory.strays, now);
    game.regulate();
  }

  /** What a stopped lobby does: it leaves, starts, or waits. */
  #rest(caller: Caller, now: number): void {
    if (this.#leaving || this.#retired) {
      this.#depart(this.#leaving ?? 'down');
      return;
    }
    const next = this.#starter.next(caller, now);
    if (next.type === 'refuse') this.#stopped(next.cause, now);
    if (next.type === 'wait') this.#alarm.set(earliest([next.until, this.#game.recorder.tendVisits(now)], now));
    if (next.type !== 'start') return;
    this.#enact({ state: next.state, effects: [{ type: 'launch' }] });
    this.#alarm.set(undefined);
    this.#problems.set('wake');
  }

  #launched(launched: Launched, now: number): void {
    if (!this.#state) return;
    const spawned = step(this.#state, { type: 'spawned', rules: rulesOf(this.config) }, now);
    // Before anything that could throw: the game runs, whatever else goes wrong.
    this.#state = spawned.state;
    this.send({ type: 'look' });
    this.#game.begin(launched, spawned.state, now);
    this.#enact(spawned);
  }

  #notLaunched(error: unknown, now: number): void {
    const reason = hideSecrets(describeError(error), secretsOf(this.config));
    this.#game.checkpoint();
    if (error instanceof UserError && !this.#game.hasRun && !this.config.ring) {
      this.#depart(new UserError(reason));
      return;
    }
    if (!this.#game.cancelled) this.#problems.set('launch', reason);
    else if (!(error instanceof Error && error.name === 'AbortError')) this.#say(reason);
    this.#advance({ type: 'not-spawned' }, now);
  }

  #stopped(cause: Cause, now: number): void {
    this.#state = undefined;
    this.#publisher.posted = null;
    this.#tenancy.stopped();
    this.#files.clearStats();
    // Later than the stop, so that no start shares its millisecond.
    this.#alarm.set(now + 1);
    if (this.#options.once) {
      this.#say(`exiting: ${CAUSES[cause].words}`);
      this.#depart(cause);
    } else this.#starter.sayStopped(cause, now);
  }

  /** Durations run on the monotonic clock: when the wall clock is set, the times that they count from move with it. */
  #followClock(): void {
    const by = stepSince(this.#offset);
    if (by === 0 || this.gone) return;
    const now = Date.now();
    this.#offset += by;
    this.#state &&= afterClockStep(this.#state, by, now);
    if (this.#state) this.#game.run?.followClock(by, this.#state);
    this.#files.remember(historyAfterClockStep(this.#files.history, by, now));
    this.#alarm.set(now);
    this.#game.checkpoint();
  }

  #depart(departure: Departure): void {
    const detached = departure === 'detached';
    const untouched = this.#game.leftover !== undefined;
    this.gone = true;
    this.#tenancy.close();
    this.#alarm.set(undefined);
    this.#files.stopWatching();
    if (!detached && !untouched) this.#files.clearStats();
    const leave = async (): Promise<number> => {
      const closing = [this.#game.close(), this.#heldPort.release()] as const;
      const [written] = await Promise.all(closing.map((each) => each.catch((error) => this.#problems.fault(error))));
      this.#problems.keepOnly('launch', 'records', 'port');
      this.#problems.contain(() => this.#files.close(detached, untouched || !written));
      if (departure instanceof UserError) throw departure;
      if (detached) return 0;
      return written ? CAUSES[departure].code : EXIT_UNWRITTEN;
    };
    this.#finish(leave());
  }

  #say(message: string, turn?: true): void {
    this.#options.onNews({ type: 'notice', message, turn });
  }
}
