import { formatSize } from '../../base/text/size.ts';

/** How far some work on bytes has got. A `total` of 0 is one that is not known. */
export function describeWork(doing: string, done: number, total: number, withBar = false): string {
  if (total <= 0) return `${doing}, ${formatSize(done)}`;
  const percent = Math.min(100, Math.max(0, Math.floor((100 * done) / total)));
  const bar = withBar ? ` [${'#'.repeat(percent / 5).padEnd(20)}]` : '';
  return `${doing}, ${percent}% of ${formatSize(total)}${bar}`;
}
