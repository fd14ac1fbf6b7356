import { UserError } from '../../errors.ts';
import { quote } from '../../text/terminal.ts';
import { DAYS, formatWindows, quietRuns, WEEK_HOURS } from '../quiet-windows.ts';
import type { Activity } from '../types.ts';
import type { Scope } from './scope.ts';

export interface ActivityOptions {
  /** An IANA name. The default is this host's zone. */
  timezone?: string;
  /** An hour is quiet with at most this percentage of the busiest hour's matches. The default is 2. */
  quiet?: number;
  /** Count matches that only bots played. */
  bots?: boolean;
}

function zoneName(timeZone: string | undefined): string {
  try {
    const known = new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
    // A host with a broken TZ has no zone. Newer Nodes accept a bare offset, which knows nothing of summer time.
    if (timeZone === undefined) return /^[A-Z]/.test(known ?? '') && known !== 'Etc/Unknown' ? known : 'UTC';
    if (/^[A-Z]/.test(known)) return known.toLowerCase() === timeZone.toLowerCase() ? known : timeZone;
  } catch {
    // Refused below.
  }
  throw new UserError(`${quote(timeZone ?? '')} is not a time zone; give a name such as Europe/Berlin or UTC`);
}

export async function activity(scope: Scope, options: ActivityOptions): Promise<Activity> {
  const timezone = zoneName(options.timezone);
  const hourOfWeek = (ms: string): string => {
    const local = `timezone($timezone::VARCHAR, to_timestamp((${ms}) / 1000))`;
    return `(isodow(${local}) - 1) * 24 + hour(${local})`;
  };
  const rows = await scope.query<{ starts: number; ends: number; matches: number; first: number; last: number }>(
    `SELECT ${hourOfWeek('ms')} AS starts, ${hourOfWeek('ms + least(coalesce(seconds, 0), 86400) * 1000')} AS ends,
       count(*) AS matches, min(ms) AS first, max(ms) AS last
     FROM ${scope.matches} WHERE ms IS NOT NULL ${options.bots ? '' : 'AND has_humans'} GROUP BY ALL`,
    { timezone },
  );
  const started = new Array<number>(WEEK_HOURS).fill(0);
  // An hour is not quiet while a match from the hour before is still being played.
  const playing = [...started];
  for (const { starts, ends, matches } of rows) {
    started[starts] = (started[starts] ?? 0) + matches;
    const later = (ends - starts + WEEK_HOURS) % WEEK_HOURS;
    // When clocks go back, a match can end at an earlier hour than it began.
    for (let hour = starts; hour <= starts + (later > 25 ? 0 : later); hour++) {
      playing[hour % WEEK_HOURS] = (playing[hour % WEEK_HOURS] ?? 0) + matches;
    }
  }
  const runs = quietRuns(playing, options.quiet ?? 2);
  const span = Math.max(...rows.map(({ last }) => last)) - Math.min(...rows.map(({ first }) => first));
  return {
    timezone,
    hours: started.map((matches, hour) => ({
      day: DAYS[Math.floor(hour / 24)] ?? '',
      hour: hour % 24,
      matches,
      quiet: runs.some(({ start, length }) => (hour - start + WEEK_HOURS) % WEEK_HOURS < length),
    })),
    matches: started.reduce((sum, count) => sum + count),
    days: rows.length === 0 ? 0 : Math.floor(span / 86_400_000) + 1,
    downtime: formatWindows(runs),
  };
}
