import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { isSamePath, makeDirectory } from '../../base/directories.ts';
import { describeError, UserError, unlessMissing } from '../../base/errors.ts';
import { draftFile, readJsonFile, readSmallFile, replaceFile } from '../../base/files.ts';
import { quote } from '../../base/text/terminal.ts';
import { parseTime } from '../../base/text/time.ts';
import { CONTROL_NAMES, type ControlName, type Order, type Place } from '../../core/lobby/controls.ts';
import { type Edit, ordersInForce, type Terms, type WrittenOrder } from '../../core/lobby/precedence.ts';
import { FLAG_FILES } from './flag-directory.ts';
import { HOLD_FILE, KILLED_FILE } from './hold.ts';

/** Staged, cleared and hidden files, and editors' backups. */
const NOT_FOR_US = /^\.|^last|\.lock$|~$/;

/** A time this close to its file's own is the time of writing, not one that a person named. */
const JUST_NOW = 2000;

/** A control's terms are in `.NAME` beside it. They count only while the control holds the same time. */
const termsSchema = v.object({
  at: v.number(),
  within: v.optional(v.number()),
  overrides: v.optional(v.array(v.picklist(CONTROL_NAMES))),
  meanwhile: v.optional(v.object({ at: v.number(), within: v.optional(v.number()) })),
  cleared: v.optional(
    v.array(v.object({ name: v.picklist(CONTROL_NAMES), place: v.picklist(['spec', 'flag']), at: v.number() })),
  ),
});

export function parseControl(body: string): 'empty' | 'now' | number {
  if (body === '') return 'empty';
  const text = body.trim().replace(/^"(.*)"$/, '$1');
  if (text.toLowerCase() === 'now' || (body.trim() === '' && body.includes('\n'))) return 'now';
  const time = parseTime(text);
  if (time !== undefined) return time;
  const fix = 'write a newline for now, a time with its zone such as 2030-01-31T18:00:00Z, or nothing to reset it';
  throw new UserError(`${quote(text)} is not a time; ${fix}`);
}

type OrderDirs = { specdir: string; flagdir: string };

/** The orders of one lobby that are in force, or will be. What cannot be used is added to `problems`, and counts as reset. */
export function readOrders(dirs: OrderDirs, problems: string[], now = Date.now()): Order[] {
  return ordersInForce(readWrittenOrders(dirs, problems, now), now);
}

export function readWrittenOrders({ specdir, flagdir }: OrderDirs, problems: string[], now: number): WrittenOrder[] {
  const linked = specdir && join(specdir, 'flag');
  const orders = [...readPlace(specdir, 'spec', problems, now), ...readPlace(flagdir, 'flag', problems, now)];
  return isSamePath(linked, flagdir) ? orders : [...orders, ...readPlace(linked, 'flag', problems, now)];
}

function readPlace(dir: string, place: Place, problems: string[], now: number): WrittenOrder[] {
  const orders: WrittenOrder[] = [];
  let names: string[] = [];
  try {
    if (dir) names = unlessMissing(() => readdirSync(dir)) ?? [];
  } catch (error) {
    problems.push(`${dir} cannot be read: ${describeError(error)}`);
  }
  const strays: string[] = [];
  for (const file of names) {
    const name = CONTROL_NAMES.find((known) => known === file);
    try {
      if (name) orders.push(...readOrder(dir, name, place, names.includes(`.${name}`), now));
      else if (!isKnown(file, place)) strays.push(file);
    } catch (error) {
      problems.push(`${place}/${file} is rejected: ${describeError(error)}`);
    }
  }
  for (const file of strays.slice(0, 5)) {
    const kinds = place === 'flag' ? 'a flag or a control' : `a control (${CONTROL_NAMES.join(', ')})`;
    problems.push(`${quote(`${place}/${file}`)} is ignored: it is not the name of ${kinds}`);
  }
  return orders;
}

function isKnown(file: string, place: Place): boolean {
  return (
    NOT_FOR_US.test(file) ||
    ['peer', 'flag', HOLD_FILE, KILLED_FILE].includes(file) ||
    (place === 'flag' && FLAG_FILES.some((flag) => flag === file))
  );
}

function readOrder(dir: string, name: ControlName, place: Place, hasTerms: boolean, now: number): WrittenOrder[] {
  const found = readSmallFile(join(dir, name));
  if (!found) return [];
  const said = parseControl(found.text);
  if (said === 'empty') return name === 'up' ? [{ order: { name, place, at: found.mtime, empty: true } }] : [];
  const at = said === 'now' ? found.mtime : said;
  const stored = hasTerms && readJsonFile(join(dir, `.${name}`));
  const terms: Terms = v.is(termsSchema, stored) && stored.at === at ? stored : {};
  const order: Order = terms.within === undefined ? { name, place, at } : { name, place, at, within: terms.within };
  // Given for now, yet still to come: the clock has been set back since. It stays set, and is older than any start.
  const overtaken = !terms.overrides && found.mtime > now + JUST_NOW && Math.abs(at - found.mtime) < JUST_NOW;
  return [{ ...terms, order: overtaken ? { ...order, at: 0, stamp: at } : order }];
}

export function writeOrder(dir: string, name: ControlName, at: number, terms: Terms = {}): void {
  makeDirectory(dir);
  const path = join(dir, `.${name}`);
  // First, so that a full disk leaves the order that is there with its terms.
  const control = draftFile(join(dir, name), JSON.stringify(new Date(at)));
  try {
    if (terms.within === undefined && !terms.overrides && !terms.cleared?.length) rmSync(path, { force: true });
    else replaceFile(path, JSON.stringify(v.parse(termsSchema, { ...terms, at: Math.floor(at) })));
    control.commit();
  } catch (error) {
    control.discard();
    throw error;
  }
}

export function applyEdits({ specdir, flagdir }: OrderDirs, edits: readonly Edit[]): void {
  for (const { name, place, at, terms } of edits) {
    const dir = place === 'spec' ? specdir : flagdir;
    if (at === undefined) clearOrder(dir, name);
    else writeOrder(dir, name, at, terms);
  }
}

export function clearOrder(dir: string, name: ControlName): void {
  for (const file of [name, `.${name}`]) rmSync(join(dir, file), { force: true });
}
