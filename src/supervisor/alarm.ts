/** Node's timers overflow at 24.8 days. Ringing early is harmless, since whoever wakes looks at the clock. */
const LONGEST = 2 ** 31 - 1;

/** One timer for the earliest deadline. */
export class Alarm {
  readonly #ring: () => void;
  #timer: NodeJS.Timeout | undefined;
  #at: number | undefined;

  constructor(ring: () => void) {
    this.#ring = ring;
  }

  /** Undefined turns it off. */
  set(at: number | undefined): void {
    if (at === this.#at) return;
    clearTimeout(this.#timer);
    this.#at = at;
    if (at === undefined) return;
    const ring = (): void => {
      this.#at = undefined;
      this.#ring();
    };
    this.#timer = setTimeout(ring, Math.min(LONGEST, Math.max(1, Math.ceil(at - Date.now()))));
  }
}
