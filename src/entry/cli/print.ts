import { printable } from '../../base/text/terminal.ts';

/** A line of a command's output, with nothing left in it that a terminal would obey. */
export function print(line: string): void {
  console.log(printable(line));
}

/** Writes text that is already safe, and waits for a slow reader. It settles also when the reader has gone. */
export function write(text: string): Promise<void> {
  return new Promise((resolve) => void process.stdout.write(text, () => resolve()));
}
