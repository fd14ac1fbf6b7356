import { type ReadableWatch, whenReadable } from '../process/libc.ts';
import { closePipes, PIPE_SIZE, type Pipes, readAvailable, typeAt } from '../process/pipes.ts';
import type { Recording } from './recording.ts';
import type { Station } from './station.ts';

/** A checkpoint is due after this much output. Reading pauses at the second figure until the records are written. */
const CHECKPOINT_AFTER = 1024 * 1024;
const PAUSE_AFTER = 4 * 1024 * 1024;

/** As large as a pipe, so that one read takes in all that a game has said. Every lobby uses it, in turn. */
const chunk = Buffer.allocUnsafeSlow(PIPE_SIZE);

/** Carries a game's output through the journal to its machine, no faster than the records and logs can follow. */
export class Intake {
  /** Bytes since the last checkpoint. */
  journalled = 0;
  readonly #station: Station;
  readonly #recording: Recording;
  readonly #pipes: Pipes;
  readonly #watches = new Map<number, ReadableWatch>();

  /** `onOutput` must call `drain`. */
  constructor(station: Station, recording: Recording, pipes: Pipes, onOutput: () => void) {
    this.#station = station;
    this.#recording = recording;
    this.#pipes = pipes;
    for (const { fd } of pipes.outputs) this.#watches.set(fd, whenReadable(fd, onOutput));
    const { typed, console } = pipes;
    if (typed === undefined || console === undefined) return;
    const forward = (): void => void typeAt(console, chunk.subarray(0, readAvailable(typed, chunk) ?? 0));
    this.#watches.set(
      typed,
      whenReadable(typed, () => station.guard(forward)),
    );
  }

  /** Takes in what is waiting, even when paused: no decision may be made on less than the game has said. */
  drain(now: number): void {
    const { journal } = this.#station.premises;
    for (const { stream, fd, terminal } of this.#pipes.outputs) {
      let length = terminal ? undefined : journal.pull(stream, now, fd, chunk);
      if (length === undefined) {
        length = this.#read(fd);
        if (length > 0) journal.append(stream, now, chunk.subarray(0, length));
      }
      if (length === 0) continue;
      this.journalled += length;
      if (stream === 'stdout') this.#recording.output.raw(chunk.subarray(0, length));
      this.#recording.machine.feed(stream, chunk.subarray(0, length), now);
    }
  }

  /** A terminal gives a few kilobytes at a time. */
  #read(fd: number): number {
    let length = 0;
    for (let more: number | undefined = 1; more && length < chunk.length; length += more ?? 0) {
      more = readAvailable(fd, chunk.subarray(length));
      if (more === undefined) this.#watches.get(fd)?.close();
    }
    return length;
  }

  /** Checkpoints when it is time, and pauses or resumes. A paused game blocks once its pipe is full. */
  regulate(): void {
    const { store, checkpointSize } = this.#station;
    const { output } = this.#recording;
    const due = this.journalled > Math.max(CHECKPOINT_AFTER, checkpointSize) && !store.busy;
    if (due || output.full) this.#station.checkpoint();
    const congested = output.congested;
    if (congested && !congested.listeners('drain').includes(this.#drained))
      congested.once('drain', this.#drained).once('close', this.#drained);
    const paused = congested !== undefined || (store.busy && this.journalled > PAUSE_AFTER);
    for (const { fd } of this.#pipes.outputs) this.#watches.get(fd)?.[paused ? 'pause' : 'resume']();
  }

  readonly #drained = (): void => {
    this.#stopListening();
    this.#station.guard(() => this.regulate());
  };

  #stopListening(): void {
    if (!this.#recording.output.echo) return;
    for (const stream of [process.stdout, process.stderr])
      stream.off('drain', this.#drained).off('close', this.#drained);
  }

  type(line: string): boolean {
    return this.#pipes.console !== undefined && typeAt(this.#pipes.console, Buffer.from(`${line}\n`));
  }

  close(): void {
    this.#stopListening();
    for (const watch of this.#watches.values()) watch.close();
    closePipes(this.#pipes);
  }
}
