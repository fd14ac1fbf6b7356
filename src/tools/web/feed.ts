import { EventEmitter } from 'node:events';
import { describeError } from '../../base/errors.ts';
import { MINUTE, SECOND } from '../../base/text/duration.ts';
import { STATES } from '../../run/status/states.ts';
import type { RingStatus } from '../../run/status/types.ts';
import type { Span } from './history/span.ts';

export interface StatusSource {
  read(): RingStatus;
  /** Whether match records have appeared since it was last called. */
  hasNewRecords(): boolean;
  watch(onChange: () => void): { close(): void };
}

/** CPU time grows, and a supervisor can die, with no file event. So a ring is also read at this interval. */
export const TICK = 2 * SECOND;
/** While no game runs and nobody looks, a reading only adds to the history, which is saved no oftener than this. */
export const REST = 15 * MINUTE;
/** In its place while someone waits for every reading, to raise an alarm at a full disk or a dead supervisor. */
export const VIGIL = MINUTE;
/** A reading that comes later than this after it was due ends a time that was not observed. */
const LATE = 2 * SECOND;
/** However busy the ring, file events cause one reading in this time. */
const QUIET = 100;

/** A ring's status, read once for all who want it, so that no number of visitors adds to the reading. */
export class Feed extends EventEmitter<{
  /** After every reading that worked. */
  read: [RingStatus];
  /** After a reading that differs in more than time, CPU and a little memory or space, or that fails for a new reason. */
  change: [];
  /** The time between two readings, if it was watched throughout. */
  span: [Span];
  records: [];
}> {
  /** The last reading, or why it failed. A stale status must not pass for a live one. */
  reading: { status: RingStatus; fault?: never } | { status?: never; fault: string } = { fault: '' };
  readonly #log: (line: string) => void;
  #source: StatusSource;
  #watcher: { close(): void };
  #timer: NodeJS.Timeout | undefined;
  #quiet: NodeJS.Timeout | undefined;
  #news = false;
  #closed = false;
  #readAt = 0;
  #due = 0;

  constructor(source: StatusSource, log: (line: string) => void) {
    super();
    this.#log = log;
    this.#source = source;
    this.#watcher = source.watch(() => this.#onNews());
    this.#read();
  }

  /** Goes on with another source, as when the config has changed. */
  follow(source: StatusSource): void {
    this.#watcher.close();
    this.#source = source;
    this.#watcher = source.watch(() => this.#onNews());
    this.#read();
  }

  /** The reading for a visitor, which is never older than a tick. A closed feed gives its last. */
  current(): Feed['reading'] {
    if (this.#closed) return this.reading;
    if (Math.abs(Date.now() - this.#readAt) >= TICK) this.#read(true);
    else if (this.#due > this.#readAt + TICK) this.#expect(this.#readAt + TICK);
    return this.reading;
  }

  /** Says that this process has been paused, and so cannot vouch for the time since the last reading. */
  interrupted(): void {
    this.#due = 0;
  }

  close(): void {
    this.#closed = true;
    this.#watcher.close();
    clearTimeout(this.#timer);
    clearTimeout(this.#quiet);
  }

  #onNews(): void {
    this.#news = this.#quiet !== undefined;
    if (this.#news) return;
    this.#read();
    this.#quiet = setTimeout(() => {
      this.#quiet = undefined;
      if (this.#news) this.#onNews();
    }, QUIET);
  }

  #expect(due: number): void {
    this.#due = due;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#read(), due - Date.now());
  }

  #read(visited = false): void {
    const [before, from, to] = [this.reading, this.#readAt, Date.now()];
    const watched = from < to && to <= this.#due + LATE;
    try {
      this.reading = { status: this.#source.read() };
    } catch (error) {
      this.reading = { fault: describeError(error) };
    }
    const { status, fault } = this.reading;
    this.#readAt = to;
    const rest = this.listenerCount('read') > 0 ? VIGIL : REST;
    this.#expect(to + (visited || !status || hasRunningGame(status) ? TICK : rest));
    if (fault !== undefined && fault !== before.fault) this.#log(`cannot read the game's status: ${fault}`);
    if (status && before.status && watched) this.emit('span', { from, to, status: before.status, next: status });
    if (status) this.emit('read', status);
    if (substance(before) !== substance(this.reading)) this.emit('change');
    if (status && this.#source.hasNewRecords()) this.emit('records');
  }
}

function hasRunningGame({ lobbies }: RingStatus): boolean {
  return lobbies.some(({ state }) => STATES[state].active && state !== 'frozen');
}

/** The same for sizes that differ by a few percent. */
const roughly = (bytes: number | null | undefined): number => Math.round(20 * Math.log(bytes || 1));

function substance({ status, fault }: Feed['reading']): string {
  return JSON.stringify([
    fault,
    status?.lobbies.map((lobby) => ({ ...lobby, cpu: null, memory: roughly(lobby.memory.now), disk: lobby.disk?.low })),
    status?.topology,
    roughly(status?.room?.disk),
  ]);
}
