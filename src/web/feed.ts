import { EventEmitter } from 'node:events';
import { describeError } from '../errors.ts';
import type { FoundRecord } from '../records/finder.ts';
import type { RingStatus } from '../status/types.ts';

export interface StatusSource {
  read(): RingStatus;
  /** The match records that have appeared since it was last called. */
  newRecords(): FoundRecord[];
  watch(onChange: () => void): { close(): void };
}

/** CPU time grows, and a supervisor can die, with no file event. So the ring is also read at this interval. */
export const TICK = 2000;
/** However busy the ring, file events cause one reading in this time. */
const QUIET = 100;

/** The ring's status, read once for all who want it, so that no number of visitors adds to the reading. */
export class Feed extends EventEmitter<{
  /** After every reading that worked. */
  read: [RingStatus];
  /** After a reading that differs in more than time and CPU. */
  change: [RingStatus];
  tick: [RingStatus];
  records: [FoundRecord[]];
}> {
  status: RingStatus;
  /** Why the last reading failed. `status` is then stale. */
  fault: string | undefined;
  readonly #source: StatusSource;
  readonly #log: (line: string) => void;
  readonly #watcher: { close(): void };
  readonly #ticker: NodeJS.Timeout;
  #quiet: NodeJS.Timeout | undefined;
  #news = false;

  constructor(source: StatusSource, log: (line: string) => void) {
    super();
    this.#source = source;
    this.#log = log;
    this.status = source.read();
    this.#watcher = source.watch(() => this.#onNews());
    this.#ticker = setInterval(() => {
      if (this.#read()) this.emit('tick', this.status);
    }, TICK);
  }

  close(): void {
    this.#watcher.close();
    clearInterval(this.#ticker);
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

  #read(): boolean {
    const before = this.status;
    try {
      this.status = this.#source.read();
    } catch (error) {
      const fault = describeError(error);
      if (fault !== this.fault) this.#log(`cannot read the ring: ${fault}`);
      this.fault = fault;
      return false;
    }
    this.fault = undefined;
    this.emit('read', this.status);
    if (substance(before) !== substance(this.status)) this.emit('change', this.status);
    const records = this.#source.newRecords();
    if (records.length > 0) this.emit('records', records);
    return true;
  }
}

function substance({ lobbies, topology }: RingStatus): string {
  return JSON.stringify([lobbies.map((lobby) => ({ ...lobby, cpu: null })), topology]);
}
