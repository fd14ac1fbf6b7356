import { fileURLToPath } from 'node:url';

/** A path inside the installed package. This file and every bundle in dist/ lie one level below its root. */
export function packagePath(relative: string): string {
  return fileURLToPath(new URL(`../${relative}`, import.meta.url));
}
