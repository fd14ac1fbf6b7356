import { fstatSync } from 'node:fs';
import { orNothing } from '../../base/errors.ts';
import { printable } from '../../base/text/terminal.ts';
import { withLocalTimes } from '../../base/text/time.ts';
import { stderr } from '../../io/process/outlet.ts';
import type { LobbyNews } from '../../run/supervisor/events.ts';
import { rotateLog } from './log-file.ts';

/** A line for the supervisor's own log. It never blocks. */
export function say(message: string): void {
  const now = Date.now();
  const time = logsToJournal() ? '' : `${stamp(now)} `;
  rotateLog();
  stderr.offer(`${time}${printable(withLocalTimes(message, now))}\n`);
}

/** journald keeps its own times. Its variable is inherited far and wide, and so names the stream that it is for. */
function logsToJournal(): boolean {
  const stream = process.env.JOURNAL_STREAM && orNothing(() => fstatSync(2, { bigint: true }));
  return Boolean(stream && process.env.JOURNAL_STREAM === `${stream.dev}:${stream.ino}`);
}

/** RFC 3339 in the local zone, so that it agrees with the times in the sentences. */
function stamp(now: number): string {
  const ahead = -new Date(now).getTimezoneOffset() * 60_000;
  const zone = ahead === 0 ? 'Z' : (ahead > 0 ? '+' : '-') + new Date(Math.abs(ahead)).toISOString().slice(11, 16);
  return new Date(now + ahead).toISOString().slice(0, 19) + zone;
}

/** Logs a lobby's notices and the records that it writes. */
export function logNews(news: LobbyNews, prefix: string): void {
  if (news.type === 'notice') say(prefix + news.message);
  if (news.type === 'record') say(`${prefix}wrote ${news.path}`);
}
