import { Temporal } from 'temporal-polyfill';

export const DAY_MINUTES = 24 * 60;
/** Over two weeks, because the clocks can skip one week's window whole. */
const REACH_DAYS = 15;

/** Some hours of some days, each week, by the wall clock. */
export interface Window {
  /** The days on which it opens: 1 is Monday, 7 is Sunday. */
  days: number[];
  /** Minutes after that day's midnight. An end on the next day is past `DAY_MINUTES`. */
  start: number;
  end: number;
}

export interface Schedule {
  timezone: string;
  downtime: Window[];
  warm: Window[];
}

export interface Period {
  kind: 'downtime' | 'warm' | 'normal';
  /** Undefined if the schedule never changes. */
  since: number | undefined;
  until: number | undefined;
}

/** The first moment at which the zone's clocks read this time or later, also on a day when they skip or repeat it. */
function firstReading(wall: Temporal.PlainDateTime, timezone: string): number {
  const moment = wall.toZonedDateTime(timezone, { disambiguation: 'earlier' });
  const skipped = !moment.toPlainDateTime().equals(wall);
  return ((skipped && moment.getTimeZoneTransition('next')) || moment).epochMilliseconds;
}

function spans(windows: readonly Window[], timezone: string, now: number): [start: number, end: number][] {
  const today = Temporal.Instant.fromEpochMilliseconds(Math.floor(now)).toZonedDateTimeISO(timezone).toPlainDate();
  const margin = REACH_DAYS + 3;
  const midnights = Array.from({ length: 2 * margin + 1 }, (_, index) =>
    today.add({ days: index - margin }).toPlainDateTime(),
  );
  return midnights.flatMap((midnight) => {
    const at = (minutes: number): number => firstReading(midnight.add({ minutes }), timezone);
    return windows
      .filter(({ days }) => days.includes(midnight.dayOfWeek))
      .map(({ start, end }) => [at(start), at(end)]);
  });
}

/** What the schedule asks for at `now`. Windows that touch are one period, and downtime outranks warm hours. */
export function periodAt({ timezone, downtime, warm }: Schedule, now: number): Period {
  const down = spans(downtime, timezone, now);
  const up = spans(warm, timezone, now);
  const kindAt = (time: number): Period['kind'] => {
    const covers = ([start, end]: [number, number]): boolean => start <= time && time < end;
    if (down.some(covers)) return 'downtime';
    return up.some(covers) ? 'warm' : 'normal';
  };
  const reach = REACH_DAYS * DAY_MINUTES * 60_000;
  const edges = [...down, ...up]
    .flat()
    .filter((time) => Math.abs(time - now) < reach && kindAt(time - 1) !== kindAt(time))
    .sort((a, b) => a - b);
  return { kind: kindAt(now), since: edges.findLast((time) => time <= now), until: edges.find((time) => time > now) };
}
