import { describeError, orNothing } from '../../base/errors.ts';
import { MINUTE, SECOND } from '../../base/text/duration.ts';
import { earliest } from '../../core/lobby/controls.ts';
import { HISTORY_FILE } from '../../io/control/history.ts';
import { Watcher } from '../../io/control/watcher.ts';
import { readSourceNote, SOURCE_FILE, UNTRIED_FILE } from '../../io/sources/note.ts';
import type { MemberConfig } from '../../setup/config/lobby.ts';
import { readLobbyStatus } from '../status/read.ts';
import { hasSource, settingsPrint, trialOf } from '../status/updates.ts';
import { Alarm } from '../supervisor/alarm.ts';
import { Pauses } from '../supervisor/clock.ts';
import { Skipped, type Target, withoutRepeats } from './chore.ts';
import { sharersOf } from './hold.ts';

/** After a failure, the next try comes no later than this. */
const RETRY = 30 * MINUTE;

type Task = 'mend' | 'check';

const beside = (lobby: MemberConfig, all: readonly MemberConfig[]): MemberConfig[] =>
  all.filter(({ cwd }) => cwd === lobby.cwd);

/** One lobby for each directory that has a source. */
export const updatable = (lobbies: readonly MemberConfig[]): MemberConfig[] =>
  lobbies.filter(hasSource).filter((lobby, _, sourced) => beside(lobby, sourced)[0] === lobby);

function nextCheck({ statdir, ring: { source } }: MemberConfig, now: number): number | undefined {
  if (!source?.check) return undefined;
  const { checkedAt, checkedFor, failure } = readSourceNote(statdir);
  if (checkedFor !== settingsPrint(source) || checkedAt > now) return now;
  return checkedAt + (failure ? Math.min(source.check, RETRY) : source.check);
}

/** What is to be done in a lobby's directory now. It only reads. */
export function updateDue(lobby: MemberConfig, all: readonly MemberConfig[], now: number): Task | undefined {
  const { changing, trial, waiting, failure } = readSourceNote(lobby.statdir);
  const lobbies = sharersOf({ lobby, all }, 'directory');
  if (changing || (trial && trialOf(beside(lobby, all)) !== 'open')) return 'mend';
  const due = nextCheck(lobby, now);
  if (due === undefined) return undefined;
  const hasChance = waiting && !failure && !lobbies.some((each) => readLobbyStatus(each).occupied);
  return due <= now || hasChance ? 'check' : undefined;
}

/** Looks for updates as `check` says, one game at a time, and sees every update through, whoever began it. */
export class UpdateSchedule {
  readonly #all: readonly MemberConfig[];
  readonly #games: readonly MemberConfig[];
  readonly #say: (lobby: MemberConfig, message: string) => void;
  readonly #alarm = new Alarm(() => this.#look());
  readonly #closed = new AbortController();
  readonly #watcher: Watcher;
  readonly #pauses = new Pauses<MemberConfig>();
  readonly #running = new Map<MemberConfig, { task: Task; done: Promise<void> }>();

  constructor(
    games: readonly MemberConfig[],
    all: readonly MemberConfig[],
    say: (lobby: MemberConfig, message: string) => void,
  ) {
    [this.#all, this.#games, this.#say] = [all, games, say];
    const accepts = (name: string): boolean => ['status', SOURCE_FILE, UNTRIED_FILE, HISTORY_FILE].includes(name);
    const targets = games.flatMap((lobby) => beside(lobby, all)).map(({ statdir }) => ({ path: statdir, accepts }));
    this.#watcher = new Watcher(targets, () => this.#look());
    this.#look();
  }

  close(): void {
    this.#watcher.close();
    this.#alarm.set(undefined);
    this.#closed.abort();
  }

  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all([...this.#running.values()].map(({ done }) => done));
  }

  #look(): void {
    if (this.#closed.signal.aborted) return;
    const now = Date.now();
    for (const lobby of this.#games) {
      if (this.#running.has(lobby) || this.#pauses.endOf(lobby) > now) continue;
      const task = orNothing(() => updateDue(lobby, this.#all, now));
      // A rollback does not wait for another game's download.
      if (!task || (task === 'check' && [...this.#running.values()].some((each) => each.task === task))) continue;
      const done = this.#do(lobby, task).then(() => {
        this.#running.delete(lobby);
        this.#look();
      });
      this.#running.set(lobby, { task, done });
    }
    const times = this.#games.flatMap((lobby) => [nextCheck(lobby, now) ?? [], this.#pauses.endOf(lobby)].flat());
    this.#alarm.set(earliest(times, now));
  }

  async #do(lobby: MemberConfig, task: Task): Promise<void> {
    const { signal } = this.#closed;
    const say = (message: string): void => this.#say(lobby, message);
    let pause = SECOND;
    const onProgress = withoutRepeats(say);
    const before = readSourceNote(lobby.statdir);
    try {
      await (task === 'mend' ? mendIn : checkIn)({ lobby, all: this.#all, signal, onProgress, logged: true });
      // On a full disk, it may not have been written down.
      if (task === 'check' && readSourceNote(lobby.statdir).checkedAt === before.checkedAt) pause = RETRY;
    } catch (error) {
      if (!(error instanceof Skipped) && !signal.aborted) {
        const failure = describeError(error).slice(0, 500);
        if (failure !== before.failure) say(`the update failed: ${failure}`);
        const { noteIn } = await import('./installing.ts');
        orNothing(() => noteIn([lobby], { failure }));
        pause = task === 'mend' ? MINUTE : Math.min(MINUTE, lobby.ring.source?.check ?? 0);
      }
    }
    this.#pauses.begin(lobby, pause);
  }
}

async function mendIn(target: Target): Promise<void> {
  const [{ withInstaller }, { mendAloud }] = await Promise.all([import('./installing.ts'), import('./roll-back.ts')]);
  await withInstaller(target, false, mendAloud);
}

async function checkIn(target: Target): Promise<void> {
  const known = readSourceNote(target.lobby.statdir).offered;
  const { outcome, after, offered, lacks } = await (await import('./update.ts')).update(target, { mode: 'unasked' });
  if (outcome !== 'current') target.onProgress(`updated to ${after}`);
  if (offered && offered !== known) target.onProgress(`${offered} is out, and is installed only by "lobbyring update"`);
  for (const lack of lacks) target.onProgress(lack);
}
