/** Smaller differences are the rounding of two clocks, or not worth the trouble. */
const SMALLEST_STEP = 500;

const monotonic = (): number => Number(process.hrtime.bigint()) / 1e6;

/** How far the wall clock is ahead of the monotonic one. All processes agree on it, until someone sets the wall clock. */
export function wallOffset(): number {
  for (;;) {
    const [before, wall, after] = [monotonic(), Date.now(), monotonic()];
    // Otherwise this process was paused between the readings.
    if (after - before < SMALLEST_STEP / 10) return Math.round(wall - after);
  }
}

/** How far the wall clock has been set forward since it had this offset. */
export function stepSince(offset: number): number {
  const step = wallOffset() - offset;
  return Math.abs(step) < SMALLEST_STEP ? 0 : step;
}

/** A pause for each key, which lasts as long however the wall clock is set meanwhile. */
export class Pauses<Key> {
  readonly #ends = new Map<Key, { at: number; offset: number }>();

  begin(key: Key, duration: number): void {
    // One reading of the wall clock, since it may be set between two.
    const offset = wallOffset();
    this.#ends.set(key, { at: Math.round(monotonic()) + offset + duration, offset });
  }

  /** By the wall clock as it is now, and 0 if there has been none. */
  endOf(key: Key): number {
    const end = this.#ends.get(key);
    return end ? end.at + stepSince(end.offset) : 0;
  }
}
