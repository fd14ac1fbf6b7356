import type { RingStatus } from '../status/types.ts';
import { HOUR, MINUTE, SECOND } from '../text/duration.ts';

/** The whole ring over one step of time. */
export interface Sample {
  /** The step's end, in milliseconds since 1970. */
  time: number;
  /** The most humans present, and the most seats in lobbies that were ready. */
  players: number;
  seats: number;
  /** Mean percent of one core that games used, by whether their lobby was idle. */
  cpuBusy: number;
  cpuIdle: number;
}

export const RANGES = {
  '15m': { span: 15 * MINUTE, step: 2 * SECOND },
  '3h': { span: 3 * HOUR, step: 30 * SECOND },
  '24h': { span: 24 * HOUR, step: 4 * MINUTE },
};
export type Range = keyof typeof RANGES;

export function isRange(text: string): text is Range {
  return Object.hasOwn(RANGES, text);
}

interface Series {
  span: number;
  step: number;
  samples: Sample[];
  /** The step being filled, with CPU in seconds. */
  open: Sample;
}

/** Players and CPU over time, in memory, at a fixed size. */
export class History {
  readonly #series: Record<Range, Series>;
  #last: RingStatus;

  constructor(status: RingStatus, now: number) {
    const series = (range: Range): Series => ({ ...RANGES[range], samples: [], open: blank(now) });
    this.#series = { '15m': series('15m'), '3h': series('3h'), '24h': series('24h') };
    this.#last = status;
  }

  samples(range: Range): readonly Sample[] {
    return this.#series[range].samples;
  }

  add(status: RingStatus, now: number): void {
    const players = total(status.lobbies.map((lobby) => lobby.players));
    const seats = total(status.lobbies.map((lobby) => (lobby.ready ? lobby.capacity : 0)));
    const [busy, idle] = [cpuSince(this.#last, status, 'busy'), cpuSince(this.#last, status, 'idle')];
    this.#last = status;
    for (const series of Object.values(this.#series)) {
      const { open } = series;
      open.players = Math.max(open.players, players);
      open.seats = Math.max(open.seats, seats);
      open.cpuBusy += busy;
      open.cpuIdle += idle;
      const elapsed = now - open.time;
      // A timer may fire a little early. A clock that was set back starts the series again.
      if (elapsed >= 0 && elapsed < series.step - SECOND) continue;
      const percent = (seconds: number): number => Math.round((seconds * SECOND * 1000) / elapsed) / 10;
      const closed = { ...open, time: now, cpuBusy: percent(open.cpuBusy), cpuIdle: percent(open.cpuIdle) };
      series.samples = elapsed < 0 ? [] : [...series.samples.filter(({ time }) => time > now - series.span), closed];
      series.open = blank(now);
    }
  }
}

function blank(time: number): Sample {
  return { time, players: 0, seats: 0, cpuBusy: 0, cpuIdle: 0 };
}

function total(numbers: number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0);
}

function cpuSince(before: RingStatus, after: RingStatus, kind: 'busy' | 'idle'): number {
  return total(
    after.lobbies.map(({ cpu, pid }, index) => {
      const earlier = before.lobbies[index];
      if (!cpu || !earlier?.cpu) return 0;
      // A new game counts from zero. The same game's count can dip when one of its processes ends.
      return Math.max(0, cpu[kind] - (pid === earlier.pid ? earlier.cpu[kind] : 0));
    }),
  );
}
