import { printable } from '../../base/text/terminal.ts';
import { formatRings } from '../../run/status/format.ts';
import { readRingStatus } from '../../run/status/read.ts';
import { watchRing } from '../../run/status/watch.ts';
import type { RingConfig } from '../../setup/config/ring.ts';

const RECENT = 9;

/** The demo's view: on a terminal a live table over the latest events, and elsewhere just the events. */
export class Screen {
  readonly #config: RingConfig;
  readonly #heading: string[] = [];
  readonly #recent: string[] = [];
  readonly #watch: { close(): void } | undefined;

  constructor(config: RingConfig) {
    this.#config = config;
    this.#watch = process.stdout.isTTY ? watchRing(config, () => this.#draw()) : undefined;
  }

  /** A line that stays at the top. */
  pin(line: string): void {
    if (!this.#heading.includes(line)) this.#show(this.#heading, line);
  }

  say(message: string): void {
    this.#show(this.#recent, `${process.uptime().toFixed(0).padStart(4)}s  ${printable(message)}`);
    this.#recent.splice(0, this.#recent.length - RECENT);
  }

  close(): void {
    this.#watch?.close();
  }

  #show(lines: string[], line: string): void {
    lines.push(line);
    if (this.#watch) this.#draw();
    else console.log(line);
  }

  #draw(): void {
    const ring = { status: readRingStatus(this.#config), label: String };
    // With no colour, since its rows are cut to the terminal's width.
    const table = formatRings([ring], [], { colour: (_, text) => text })
      .split('\n')
      .slice(0, 4);
    const lines = [
      ...this.#heading,
      '',
      ...table.map((row) => row.slice(0, process.stdout.columns || undefined)),
      '',
      ...this.#recent,
    ];
    process.stdout.write(`\x1b[H${lines.map((line) => `${line}\x1b[K\n`).join('')}\x1b[J`);
  }
}
