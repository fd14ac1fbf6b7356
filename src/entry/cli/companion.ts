import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { stderr, stdout } from '../../io/process/outlet.ts';
import { packagePath } from '../../package.ts';
import { say } from './say.ts';

const FIRST_DELAY = 1000;
const LONGEST_DELAY = 60_000;
const GRACE = 20_000;

/** Another lobbyring command, kept running beside a ring. In a process of its own, it can die or lag unnoticed. */
export class Companion {
  readonly #args: readonly string[];
  readonly #onOutput: (text: string) => void;
  #child: ChildProcess | undefined;
  #timer: NodeJS.Timeout | undefined;
  #delay = FIRST_DELAY;

  constructor(args: readonly string[], onOutput: (text: string) => void = (text) => stdout.offer(text)) {
    this.#args = args;
    this.#onOutput = onOutput;
    this.#start();
  }

  #start(): void {
    const since = performance.now();
    // Out of the terminal's reach, since it has work to do while a Ctrl-C drains. It ends when its stdin closes.
    const child = spawn(process.execPath, [packagePath('bin/lobbyring.js'), ...this.#args], {
      env: { ...process.env, LOBBYRING_COMPANION: '1' },
      stdio: ['pipe', 'pipe', 'pipe'],
      detached: true,
    });
    child.stdout?.setEncoding('utf8').on('data', this.#onOutput);
    child.stderr?.setEncoding('utf8').on('data', (text: string) => stderr.offer(text));
    this.#child = child;
    const again = (why: unknown): void => {
      if (this.#child !== child) return;
      this.#child = undefined;
      this.#delay = performance.now() - since > LONGEST_DELAY ? FIRST_DELAY : Math.min(this.#delay * 2, LONGEST_DELAY);
      say(`${this.#args[0]} ended (${why}); starting it again in ${this.#delay / 1000}s`);
      this.#timer = setTimeout(() => this.#start(), this.#delay);
    };
    child.on('error', again).on('exit', (code, signal) => again(signal ?? `status ${code}`));
  }

  async stop(): Promise<void> {
    clearTimeout(this.#timer);
    const child = this.#child;
    this.#child = undefined;
    if (!child) return;
    const timer = setTimeout(() => child.kill('SIGKILL'), GRACE);
    child.kill('SIGTERM');
    await once(child, 'exit');
    clearTimeout(timer);
  }
}
