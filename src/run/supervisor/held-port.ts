import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeError, orNothing } from '../../base/errors.ts';
import { MINUTE, SECOND } from '../../base/text/duration.ts';
import { type Doorway, excuseAt, type Outlook } from '../../core/ring/doorway.ts';
import { handoverOf, launchOf, REPLY_FILE, recallReply, rememberReply } from '../../io/control/last-reply.ts';
import type { Command } from '../../io/process/game-process.ts';
import { Callers, type Welcome } from '../../io/wire/callers.ts';
import { type Door, doorsOf, furtherDoors } from '../../io/wire/doors.ts';
import { Handover } from '../../io/wire/handover.ts';
import { HeldDoors } from '../../io/wire/held-doors.ts';
import { holdDoors } from '../../io/wire/listeners.ts';
import { protocolOf } from '../../io/wire/protocols/index.ts';
import { StandIn } from '../../io/wire/stand-in.ts';
import { parseListen } from '../../setup/config/listen.ts';
import type { LobbyConfig } from '../../setup/config/lobby.ts';
import { dialledBy, patienceOf } from '../../setup/games/game.ts';
import type { LobbyFiles } from './lobby-files.ts';

/** For a client whose patience is not known. Most wait until their player gives up. */
const LONGEST_WAIT = 5 * MINUTE;
/** A game may say that it is ready before it binds its port. */
const BINDS_WITHIN = 5 * SECOND;
/** A game that is stopping may close its port long before it ends, and nothing tells of that. */
const TRY_EVERY = 25;
const HANDS_OVER_WITHIN = 100;
const UNHEARD =
  'the game did not open its port through the library that lobbyring preloads; it may be static, written in Go or 32-bit, or its script may drop LD_PRELOAD or change user';

const WITH_GAME: readonly Doorway[] = ['booting', 'open', 'stopping'];

/** A run that was started here, as against one that was adopted. */
interface Launch {
  at: number;
  preloaded: boolean;
  /** It has asked for its port. */
  bound: boolean;
  wasReady: boolean;
}

/**
 * A lobby's ports while its game does not listen on them. A knock there starts the game. Over TCP the port is kept
 * until the game binds it, and whoever has dialled is handed to the game once that is ready.
 */
export class HeldPort {
  readonly #files: () => LobbyFiles;
  readonly #onKnock: () => void;
  readonly #onChange: () => void;
  readonly #outlook: () => Outlook;
  readonly #callers = new Callers(
    () => this.#welcome(),
    () => this.#knock(),
  );
  /** The TCP port that players dial, the game's other ports, and `wakeports`. */
  readonly #front = new HeldDoors(() => this.#changed());
  readonly #side = new HeldDoors(() => this.#changed());
  readonly #further = new HeldDoors(() => this.#changed());
  #doorway: Doorway = 'shut';
  #launch: Launch | undefined;
  #handover: Handover | undefined;
  #timer: NodeJS.Timeout | undefined;
  /** Someone dialled during a stop, and was told that the game is starting. */
  #promised = false;

  constructor(files: () => LobbyFiles, onKnock: () => void, onChange: () => void, outlook: () => Outlook) {
    this.#outlook = outlook;
    this.#files = files;
    this.#onKnock = onKnock;
    this.#onChange = onChange;
  }

  get holds(): boolean {
    return this.#doorway === 'asleep' && this.#front.holds && this.#side.holds;
  }

  /** Why a sleeping lobby's ports are not all held. */
  get problem(): string | undefined {
    if (this.#doorway !== 'asleep') return undefined;
    const own = this.#front.problem ?? this.#side.problem;
    return own
      ? `wake: no player can start it: ${own}`
      : this.#further.problem && `wakeports: ${this.#further.problem}`;
  }

  /** A player is being handed to the game, and waits for as long as the supervisor is busy with anything else. */
  get handsOver(): boolean {
    return this.#doorway === 'open' && this.#callers.at('waiting').length > 0;
  }

  /** Does some work once those who wait have been handed over, or it is plain that this is not about to happen. */
  afterHandover(work: () => void): void {
    const waiting = this.#callers.at('waiting').map(({ gone }) => gone);
    if (waiting.length === 0) work();
    else void Promise.race([Promise.all(waiting), sleep(HANDS_OVER_WITHIN)]).then(work);
  }

  /** A player is owed a game. */
  get dialled(): boolean {
    return this.#promised || this.#callers.at('waiting').length > 0;
  }

  /** Told how the lobby stands, after everything that happens to it. */
  follow(stands: Doorway): void {
    const [before, doorway] = [this.#doorway, this.#files().baseline.wake ? stands : 'shut'];
    this.#doorway = doorway;
    if (doorway !== before) this.#enter(doorway, before);
    if (doorway === 'asleep') this.#hold(this.#front, this.#side, this.#further);
    else if (doorway === 'held' || (doorway === 'starting' && !this.#launch)) this.#hold(this.#front);
  }

  /** Lets the next `follow` try again what has failed. */
  retry(): void {
    for (const doors of [this.#front, this.#side, this.#further]) if (doors.problem) void doors.release();
  }

  /** Frees what the game that is about to start could not ask for, and gives the variables that it needs to ask. */
  async makeWay({ argv, cwd, env }: Command): Promise<Record<string, string>> {
    const { config, directory } = this.#files();
    const launch = { at: performance.now(), preloaded: false, bound: false, wasReady: false };
    const [front] = frontDoors(config);
    let variables = {};
    this.#launch = launch;
    this.#promised = false;
    if (front && this.#doorway !== 'shut') {
      try {
        const { handoverEnvironment } = await import('../../io/process/shim.ts');
        const found = await handoverEnvironment(directory.runDir, front.port, env, { program: argv[0] ?? '', cwd });
        this.#listenForGame();
        [variables, launch.preloaded] = [found, true];
      } catch (error) {
        this.#remember(describeError(error));
      }
    }
    // Only a game that has asked before can be trusted to ask again.
    const keeps = launch.preloaded && handoverOf(config) === true;
    await Promise.all([this.#side.release(), this.#further.release(), keeps || this.#front.release()]);
    await this.#callers.dismiss(({ door }) => !keeps || door.port !== front?.port);
    launch.at = performance.now();
    return variables;
  }

  /** Resolves once nothing of ours is left on any port. */
  async release(): Promise<void> {
    this.#doorway = 'shut';
    this.#launch = undefined;
    this.#promised = false;
    clearTimeout(this.#timer);
    this.#stopListening();
    await Promise.all([this.#front, this.#side, this.#further].map((doors) => doors.release()));
    await this.#callers.dismiss();
  }

  #enter(doorway: Doorway, before: Doorway): void {
    clearTimeout(this.#timer);
    if (doorway === 'shut') return void this.release();
    if (!WITH_GAME.includes(doorway)) {
      if (WITH_GAME.includes(before)) this.#judge();
      this.#launch = undefined;
      this.#stopListening();
      this.retry();
    }
    if (doorway === 'held') for (const doors of [this.#side, this.#further]) void doors.release();
    if (doorway === 'stopping' && before === 'open' && handoverOf(this.#files().config) === true) {
      orNothing(() => {
        this.#listenForGame();
        this.#hold(this.#front);
      });
    }
    if (doorway !== 'open') return;
    if (this.#launch) this.#launch.wasReady = true;
    if (!this.#launch?.preloaded || this.#launch.bound) this.#handOver();
    else {
      this.#timer = setTimeout(() => {
        this.#judge();
        void this.#callers.dismiss();
      }, BINDS_WITHIN).unref();
    }
    void this.#front.release();
  }

  #hold(...groups: HeldDoors[]): void {
    const config = this.#config;
    const { game, ring, session: name, capacity, statdir, listen, cwd: workdir, wakeports } = config;
    const port = ring?.port;
    if (port === undefined) return;
    const settings = JSON.stringify([port, listen, name, capacity, workdir, game.wake, game.query, launchOf(config)]);
    for (const group of groups) {
      const further = group === this.#further;
      group.hold(further ? settings + wakeports : settings, async () => {
        const last = recallReply(join(statdir, REPLY_FILE));
        // Held at an address that the game no longer has, it would never hear the knock that could put that right.
        const bound = last.launch === launchOf(config) && !further ? last.host : undefined;
        const host = parseListen(listen).bind?.replace(/^\[|\]?:\d+$/g, '') ?? bound;
        const standIn = new StandIn({ game, port, samples: last.sample, name, capacity, workdir });
        const own = doorsOf(game, port).filter((door) => isFront(door, config) === (group === this.#front));
        const reception = { standIn, callers: this.#callers, knock: this.#onKnock };
        return holdDoors(further ? furtherDoors(wakeports) : own, host, reception);
      });
    }
  }

  /** That of the game that runs, or else of the next. */
  get #config(): LobbyConfig {
    return WITH_GAME.includes(this.#doorway) ? this.#files().config : this.#files().next;
  }

  #changed(): void {
    if (this.#doorway === 'asleep') this.#onChange();
    else if (this.#doorway === 'stopping' && this.#front.problem) {
      this.#timer = setTimeout(() => {
        this.retry();
        this.#hold(this.#front);
      }, TRY_EVERY);
    }
  }

  #knock(): void {
    if (this.#doorway === 'stopping' || (this.#doorway === 'starting' && !this.#launch))
      this.#promised ||= this.#callers.at('waiting').length === 0;
    else this.#onKnock();
  }

  #welcome(): Welcome {
    const [config, { boot }] = [this.#config, this.#files().history];
    const patience = patienceOf(config.game) ?? LONGEST_WAIT;
    const left = boot && boot - (this.#launch && this.#doorway === 'booting' ? performance.now() - this.#launch.at : 0);
    const waits = this.#doorway !== 'shut' && (left ?? 0) <= patience && handoverOf(config) === true;
    const outlook = this.#doorway === 'asleep' ? this.#outlook() : 'room';
    // A player who can be told that is better off knowing. Any other may as well wait.
    const tells = outlook === 'full' && protocolOf(config.game.query).tcp !== undefined;
    return { wait: waits && !tells ? patience : 0, excuse: excuseAt(this.#doorway, left, outlook) };
  }

  #listenForGame(): void {
    this.#handover ??= new Handover(this.#files().directory.runDir, async () => {
      await this.#front.release();
      clearTimeout(this.#timer);
      if (this.#launch) this.#launch.bound = true;
      this.#remember(undefined);
      // A game with no ready line is ready once it listens.
      const listens = this.#doorway === 'booting' && !this.#config.game.logs.ready;
      if (this.#doorway === 'open' || listens) this.#handOver();
    });
  }

  #stopListening(): void {
    this.#handover?.close();
    this.#handover = undefined;
  }

  /** Once that is done, the game depends on its supervisor for nothing. */
  #handOver(): void {
    const [handover, callers] = [this.#handover, this.#callers.at('new', 'waiting')];
    for (const caller of callers) {
      if (handover) handover.offer(caller);
      else caller.turnAway();
    }
    void Promise.all(callers.map(({ gone }) => gone)).then(() => {
      if (this.#doorway !== 'open' || this.#handover !== handover) return;
      this.#stopListening();
      if (callers.length > 0) this.#onChange();
    });
    // They are arriving, whatever the game was started for.
    if (callers.some(({ stage }) => stage === 'waiting')) setImmediate(this.#onKnock);
  }

  /** A game that has not asked for its port may have failed for want of it, so the next start finds it free. */
  #judge(): void {
    const launch = this.#launch;
    if (!launch?.preloaded || launch.bound) return;
    if (launch.wasReady) this.#remember(UNHEARD);
    else rememberReply(join(this.#files().config.statdir, REPLY_FILE), { handover: undefined });
  }

  #remember(obstacle: string | undefined): void {
    const { config } = this.#files();
    rememberReply(join(config.statdir, REPLY_FILE), { handover: { launch: launchOf(config), obstacle } });
  }
}

function isFront({ transport, joins }: Door, { game }: LobbyConfig): boolean {
  return transport === 'tcp' && joins && dialledBy(game).includes('tcp');
}

function frontDoors(config: LobbyConfig): Door[] {
  const port = config.ring?.port;
  return port === undefined ? [] : doorsOf(config.game, port).filter((door) => isFront(door, config));
}
