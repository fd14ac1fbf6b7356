import { describeError } from '../errors.ts';
import { stripEscapes } from '../games/escapes.ts';
import type { Stream } from '../games/game.ts';
import { type ArchiveMark, type ArchiveSettings, LogArchive } from '../records/log-archive.ts';
import { linePrefix, shorten } from '../records/log-lines.ts';
import { appendRaw, finishRaw } from '../records/raw-log.ts';
import { printable } from '../text/terminal.ts';

/** A chatty game's lines are gathered for this long, or up to this many characters, so that they compress. */
const GATHER = 100;
const GATHER_SIZE = 128 * 1024;

export interface OutputSettings extends ArchiveSettings {
  password: string;
  debug: boolean;
  terminal: boolean;
  /** When the game started. */
  since: number;
}

/** Where one run's lines go: the log files, and this process's own streams. */
export class Output {
  echo = false;
  readonly #settings: OutputSettings;
  readonly #archive: LogArchive | undefined;
  #gathered = { both: '', stdout: '', stderr: '' };
  #prefix = { stream: '', now: 0, text: '' };
  #flushedAt = 0;
  #timer: NodeJS.Timeout | undefined;
  #rawProblem: string | undefined;

  constructor(settings: OutputSettings, mark?: ArchiveMark) {
    this.#settings = settings;
    this.#archive = settings.logdir ? new LogArchive(settings, settings.since, mark) : undefined;
  }

  get problem(): string | undefined {
    return this.#archive?.problem ?? this.#rawProblem;
  }

  get full(): boolean {
    return this.#archive?.full ?? false;
  }

  /** The stream of ours whose reader has fallen behind. */
  get congested(): NodeJS.WriteStream | undefined {
    return this.echo ? [process.stdout, process.stderr].find((stream) => stream.writableNeedDrain) : undefined;
  }

  line(stream: Stream, text: string, now: number): void {
    if (this.#prefix.now !== now || this.#prefix.stream !== stream) {
      this.#prefix = { stream, now, text: linePrefix(stream, now - this.#settings.since) };
    }
    const line = `${this.#prefix.text}${shorten(this.#settings.terminal ? stripEscapes(text) : text)}\n`;
    this.#gathered.both += line;
    this.#gathered[stream] += line;
    if (this.#gathered.both.length >= GATHER_SIZE) this.flush();
  }

  raw(bytes: Buffer): void {
    const { debug, logdir, password, logsize } = this.#settings;
    if (debug && logdir) this.#attemptRaw(() => appendRaw(logdir, bytes, password, logsize));
  }

  /** Writes the first lines after a quiet spell at once, and those that follow a little later. */
  flushSoon(then: () => void): void {
    if (this.#gathered.both === '' || this.#timer) return;
    const flush = (): void => {
      this.flush();
      then();
    };
    if (performance.now() - this.#flushedAt >= GATHER) flush();
    else this.#timer = setTimeout(flush, GATHER);
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const { both, stdout, stderr } = this.#gathered;
    if (both === '') return;
    this.#gathered = { both: '', stdout: '', stderr: '' };
    this.#flushedAt = performance.now();
    if (this.#archive) {
      const bytes = Buffer.from(both);
      this.#archive.write(bytes, stderr === '' ? bytes : Buffer.from(stdout));
    }
    if (!this.echo) return;
    const show = (stream: NodeJS.WriteStream, text: string): void => {
      if (text !== '' && stream.writable)
        stream.write(
          text
            .split('\n')
            .map((line) => printable(line, true))
            .join('\n'),
        );
    };
    if (!this.#archive) show(process.stdout, stdout);
    show(process.stderr, stderr);
  }

  /** Flushes, rotates if it is time, and says how far the files have got. */
  mark(now: number): ArchiveMark | undefined {
    this.flush();
    if (this.full) this.#archive?.rotate(now);
    return this.#archive?.mark;
  }

  finish(): void {
    this.flush();
    this.#archive?.finish();
    if (this.#archive) this.#attemptRaw(() => finishRaw(this.#settings.logdir));
  }

  release(): void {
    this.flush();
    this.#archive?.release();
  }

  #attemptRaw(action: () => void): void {
    try {
      action();
      this.#rawProblem = undefined;
    } catch (error) {
      this.#rawProblem = `Player.log cannot be written: ${describeError(error)}`;
    }
  }
}
