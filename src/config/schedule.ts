import * as v from 'valibot';
import { UserError } from '../errors.ts';
import { parsed, table } from '../input/toml.ts';
import { DAY_MINUTES, type Schedule, type Window } from '../ring/schedule.ts';
import { quote } from '../text/terminal.ts';
import { type RingConfig, section } from './ring.ts';

const MOST_WINDOWS = 200;
const DAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];
const WINDOW = /^(?:(\D+) )?(\d\d?):([0-5]\d)-(\d\d?):([0-5]\d)$/;

function parseDays(text: string): number[] {
  return text.split(',').flatMap((range) => {
    const [first, last = first, ...extra] = range
      .split('-')
      .map((name) => (name.length < 3 ? -1 : DAYS.findIndex((day) => day.startsWith(name.toLowerCase()))));
    if (first === undefined || last === undefined || first < 0 || last < 0 || extra.length > 0) {
      throw new UserError(`${quote(range)} is not a day or a range of days; write it like Mon, Mon-Fri or Sat,Sun`);
    }
    return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, index) => ((first + index) % 7) + 1);
  });
}

export function parseWindow(text: string): Window {
  const tidy = text
    .trim()
    .replace(/\s+/g, ' ')
    .replace(/ ?\p{Pd} ?/gu, '-')
    .replace(/ ?, ?/g, ',');
  const [, days = 'Mon-Sun', ...clock] = WINDOW.exec(tidy) ?? [];
  const minutes = (index: number): number => Number(clock[index]) * 60 + Number(clock[index + 1]);
  const [start, end] = [minutes(0), minutes(2)];
  if (!(start < DAY_MINUTES && end <= DAY_MINUTES)) {
    throw new UserError(`${quote(text)} is not a window; write it like "Mon-Fri 03:00-09:00", by the 24-hour clock`);
  }
  return { days: parseDays(days), start, end: end <= start ? end + DAY_MINUTES : end };
}

function checkZone(name: string): string {
  try {
    new Intl.DateTimeFormat('en', { timeZone: name.trim() });
    return name.trim();
  } catch {
    throw new UserError(`${quote(name)} is not a time zone; use a name such as "Europe/Berlin" or "UTC"`);
  }
}

const windows = v.optional(
  v.pipe(
    v.array(parsed(parseWindow), 'should be a list, such as ["Mon-Fri 03:00-09:00"]'),
    v.maxLength(MOST_WINDOWS, `should hold at most ${MOST_WINDOWS} windows`),
  ),
  [],
);

export function loadSchedule(config: RingConfig): Schedule | undefined {
  return section(config, 'schedule', table({ timezone: parsed(checkZone), downtime: windows, warm: windows }));
}
