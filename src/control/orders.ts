import { readdirSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { makeDirectory } from '../directories.ts';
import { describeError, UserError, unlessMissing } from '../errors.ts';
import { CONTROL_NAMES, type ControlName, type Order, type Place } from '../lobby/controls.ts';
import { quote } from '../text/terminal.ts';
import { parseTime } from '../text/time.ts';
import { FLAG_FILES } from './flag-directory.ts';
import { readSmallFile, replaceFile } from './small-file.ts';

/** Staged, cleared and hidden files, and editors' backups. */
const NOT_FOR_US = /^\.|^last|\.lock$|~$/;

export function parseControl(body: string): 'empty' | 'now' | number {
  if (body === '') return 'empty';
  const text = body.trim().replace(/^"(.*)"$/, '$1');
  if (text.toLowerCase() === 'now' || (body.trim() === '' && body.includes('\n'))) return 'now';
  const time = parseTime(text);
  if (time !== undefined) return time;
  const fix = 'write a newline for now, a time with its zone such as 2030-01-31T18:00:00Z, or nothing to reset it';
  throw new UserError(`${quote(text)} is not a time; ${fix}`);
}

/** The control files of one lobby. What cannot be used is added to `problems`, and counts as reset. */
export function readOrders(dirs: { specdir: string; flagdir: string }, problems: string[]): Order[] {
  const { specdir, flagdir } = dirs;
  const linked = specdir && join(specdir, 'flag');
  const orders = [...readPlace(specdir, 'spec', problems), ...readPlace(flagdir, 'flag', problems)];
  return isSameFile(linked, flagdir) ? orders : [...orders, ...readPlace(linked, 'flag', problems)];
}

export function isSameFile(a: string, b: string): boolean {
  try {
    return a !== '' && b !== '' && realpathSync.native(a) === realpathSync.native(b);
  } catch {
    return false;
  }
}

function readPlace(dir: string, place: Place, problems: string[]): Order[] {
  const orders: Order[] = [];
  let names: string[] = [];
  try {
    if (dir) names = unlessMissing(() => readdirSync(dir)) ?? [];
  } catch (error) {
    problems.push(`${dir} cannot be read: ${describeError(error)}`);
  }
  const strays: string[] = [];
  for (const file of names) {
    const name = CONTROL_NAMES.find((known) => known === file);
    if (!name) {
      if (
        !NOT_FOR_US.test(file) &&
        file !== 'peer' &&
        file !== 'flag' &&
        !(place === 'flag' && FLAG_FILES.some((flag) => flag === file))
      )
        strays.push(file);
      continue;
    }
    try {
      const found = readSmallFile(join(dir, name));
      const said = found && parseControl(found.text);
      if (!found || said === undefined) continue;
      if (said !== 'empty') orders.push({ name, place, at: said === 'now' ? found.mtime : said });
      else if (name === 'up') orders.push({ name, place, at: found.mtime, empty: true });
    } catch (error) {
      problems.push(`${place}/${name} is rejected: ${describeError(error)}`);
    }
  }
  for (const file of strays.slice(0, 5)) {
    const kinds = place === 'flag' ? 'a flag or a control' : `a control (${CONTROL_NAMES.join(', ')})`;
    problems.push(`${quote(`${place}/${file}`)} is ignored: it is not the name of ${kinds}`);
  }
  return orders;
}

export function writeOrder(dir: string, name: ControlName, at: number): void {
  makeDirectory(dir);
  replaceFile(join(dir, name), JSON.stringify(new Date(at)));
}

export function clearOrder(dir: string, name: ControlName): void {
  rmSync(join(dir, name), { force: true });
}
