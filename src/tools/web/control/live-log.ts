import type { ServerResponse } from 'node:http';
import { orNothing } from '../../../base/errors.ts';
import { hideSecrets } from '../../../base/text/secrets.ts';
import { printable } from '../../../base/text/terminal.ts';
import { effectiveSettings } from '../../../io/control/flag-directory.ts';
import { withoutPrefix } from '../../../io/records/log-lines.ts';
import { LogReader } from '../../../io/records/log-reader.ts';
import { type MemberConfig, secretsOf } from '../../../setup/config/lobby.ts';
import { stripEscapes } from '../../../setup/games/escapes.ts';
import { frame, Streams } from '../streams.ts';

const MOST_LINES = 200;
const LONGEST_LINE = 500;
/** The log is read this often while anyone follows it, however many do and however much the game prints. */
const PACE = 500;

/** The end of some of a lobby's log, as a page may show it. */
function lastLines(lobby: MemberConfig, text: string): string[] {
  let start = text.length - 1;
  for (let count = 0; count < MOST_LINES && start > 0; count++) start = text.lastIndexOf('\n', start - 1);
  // The supervisor hides them too, but not one that was set after the line was printed.
  const secrets = text === '' ? [] : secretsOf(effectiveSettings(lobby));
  return text
    .slice(start + 1)
    .split('\n')
    .slice(0, -1)
    .map((line) => printable(hideSecrets(stripEscapes(withoutPrefix(line)), secrets), true))
    .map((line) => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line));
}

/** One lobby's log, read once for all who follow it. `onIdle` is called when it has been a while with nobody. */
export class LiveLog {
  readonly streams = new Streams(() => this.streams.send(frame('pulse', {})));
  readonly #lobby: MemberConfig;
  readonly #reader: LogReader;
  readonly #timer: NodeJS.Timeout;
  #lines: string[] = [];

  constructor(lobby: MemberConfig, onIdle: () => void) {
    this.#lobby = lobby;
    this.#reader = new LogReader(lobby.logdir);
    let alone = 0;
    this.#timer = setInterval(() => {
      alone = this.streams.size > 0 ? 0 : alone + PACE;
      if (alone > 10 * PACE) onIdle();
      else this.#read();
    }, PACE);
    this.#read();
  }

  /** `tail` is the log so far, and each `lines` follows on from it. */
  open(response: ServerResponse): void {
    this.streams.open(response, frame('tail', this.#lines));
  }

  close(): void {
    clearInterval(this.#timer);
    this.streams.end();
  }

  #read(): void {
    const lines = lastLines(this.#lobby, orNothing(() => this.#reader.read()) ?? '');
    if (lines.length === 0) return;
    this.#lines = [...this.#lines, ...lines].slice(-MOST_LINES);
    this.streams.send(frame('lines', lines));
  }
}
