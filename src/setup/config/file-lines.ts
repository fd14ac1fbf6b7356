// Settings files of no one standard: `key = value` or console commands, with or without [sections].

import { UserError } from '../../base/errors.ts';
import { KB } from '../../base/text/size.ts';
import { quote } from '../../base/text/terminal.ts';

/** A setting, by its places in the text. */
interface Setting {
  section: string;
  /** Its section and name. A command that adds to a list is known by all of its text. */
  key: string;
  name: string;
  /** It is written with `=`. */
  assigns: boolean;
  start: number;
  valueAt: number;
  end: number;
  /** The end of its last line, before the line break. */
  lineEnd: number;
  /** Why games may differ on whether this is a setting at all. */
  doubt: string | undefined;
  /** What follows bare text may be a comment, or more of the text. */
  loose: boolean;
}

interface Layout {
  settings: Setting[];
  /** For each section, the end of its last setting or heading. */
  ends: Map<string, number>;
  headings: Map<string, string>;
  /** Some line shows that this game takes a comment after a setting. */
  comments: boolean;
  /** Where a block in braces begins, whose inside is not read. */
  block?: number;
}

const QUOTED = String.raw`"(?:[^"\\\r\n]|\\[^\r\n])*"|"[^"\r\n]*"`;
const SKIPPED = /(?:\xef\xbb\xbf|[ \t\r\n]|(?:[#;]|\/\/|--).*|\/\*[\s\S]*?(?:\*\/|$))*/y;
const HEADING = /(\[\[?[ \t]*(.*?)[ \t]*\]\]?)[ \t]*((?:[#;]|\/\/).*)?$/my;
const HEAD =
  /((?:set[asu]?|export)[ \t]+(?!=))?(?:("[^"\r\n]*"|[^ \t\r\n=;"]+)([ \t]*=[ \t]*)|("[^"\r\n]*"|[^ \t\r\n;]+)[ \t]*)/y;
/** As `name value` is a command, a key with spaces in it is known only in a file that has none. */
const SPACED_HEAD = /()([^\r\n=;"]*[^ \t\r\n=;"])([ \t]*=[ \t]*)/y;
const ARGUMENTS = (comment: string): RegExp =>
  new RegExp(String.raw`(?:[ \t]*(?!(?<=[ \t"])(?:${comment}))(?:${QUOTED}|".*|[^ \t\r\n;]))*`, 'y');
const [COMMAND, SET_COMMAND] = [ARGUMENTS('#|//|/\\*'), ARGUMENTS('//|/\\*')];
/** A value whose end is plain to see. */
const CLOSED = new RegExp(
  String.raw`(?:"""[\s\S]*?"""|'''[\s\S]*?'''|${QUOTED}|'[^'\r\n]*'|-?[\d.]+|true|false|(?=[#;] ))(?=[ \t]*(?:[;#]|//|$))`,
  'imy',
);
const BARE = /(?:[ \t]*(?!(?<=[ \t])(?:;|# |\/\/ ))[^ \t\r\n])*/y;
const OPENS = /(?:[([{].*)?[([{][ \t]*(?:(?:#|\/\/).*)?$|[([{].*,[ \t]*(?:(?:#|\/\/).*)?$/my;
const TOKENS = new RegExp(String.raw`${QUOTED}|'[^'\r\n]*'|(?<![^ \t\r\n])(?:#|//).*|[()[\]{},]`, 'g');
/** Commands and keys of which each use adds to the others. */
const ADDS = /^(?:exec|include|echo|say|bind|alias|ban\w*|add_?\w+|\w+_add|map_?add|[+.!-].*)$/i;
const LONGEST_LINE = 256 * KB;

function take(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

const past = (pattern: RegExp, text: string, at: number): number => at + (take(pattern, text, at)?.[0].length ?? 0);
const endOfLine = (text: string, at: number): number => past(/.*/y, text, at);
const lineAt = (text: string, at: number): number => text.slice(0, at).split(/\r\n?|\n/).length;

/** The places of the commas in the brackets that open at `at`, and last that of their close. Undefined if none. */
function partsOf(text: string, at: number): number[] | undefined {
  const places: number[] = [];
  let depth = 0;
  for (let token = take(TOKENS, text, at); token; token = TOKENS.exec(text)) {
    if (/^[([{]/.test(token[0])) depth++;
    else if (/^[)\]}]/.test(token[0]) && --depth === 0) return [...places, token.index];
    else if (token[0] === ',' && depth === 1) places.push(token.index);
  }
  return undefined;
}

function pastBrackets(text: string, at: number): number {
  const close = partsOf(text, at)?.at(-1);
  if (close !== undefined) return close + 1;
  throw new UserError(`line ${lineAt(text, at)} opens a bracket that is never closed`);
}

/** Where the value of `key = value` ends, and whether that is plain to see. */
function assigned(text: string, at: number): { end: number; sure: boolean } {
  const closed = take(CLOSED, text, at);
  if (closed) return { end: at + closed[0].length, sure: true };
  if (text.startsWith('"""', at)) throw new UserError(`line ${lineAt(text, at)} opens a """ that is never closed`);
  if (take(OPENS, text, at)) return { end: pastBrackets(text, at), sure: true };
  const line = text.slice(at, endOfLine(text, at));
  const close = /^[([{]/.test(line) ? partsOf(line, 0)?.at(-1) : undefined;
  const sure = close !== undefined && /^[ \t]*(?:[;#]|\/\/|$)/.test(line.slice(close + 1));
  return { end: sure ? at + close + 1 : past(BARE, text, at), sure };
}

/** How far the lines after a value may be more of it, in the eyes of some game. */
function reachOf(text: string, { start, valueAt, end, assigns }: Setting): number {
  const value = text.slice(valueAt, end);
  if (value.endsWith('\\')) return past(/.*(?:\r\n?|\n).*/y, text, end);
  if (/^"[^"]*$/.test(value)) return Math.max(end, text.indexOf('"', end));
  const indent = /[ \t]*$/.exec(text.slice(Math.max(0, start - 80), start))?.[0].length ?? 0;
  const further = new RegExp(String.raw`(?:\r?\n[ \t]{${indent + 1},}[^ \t\r\n#;/][^=\r\n]*$)*`, 'my');
  return assigns ? past(further, text, end) : end;
}

function layoutOf(text: string, spaced: boolean): Layout {
  const layout: Layout = { settings: [], ends: new Map(), headings: new Map(), comments: false };
  const long = text.split(/\r\n?|\n/).findIndex((line) => line.length > LONGEST_LINE);
  if (long >= 0) throw new UserError(`line ${long + 1} is longer than the limit of 256 KiB`);
  let section = '';
  let unsure = { until: 0, why: '' };
  for (let at = past(SKIPPED, text, 0); at < text.length; at = past(SKIPPED, text, at)) {
    const heading = take(HEADING, text, at);
    const head = (spaced && take(SPACED_HEAD, text, at)) || take(HEAD, text, at);
    if (heading) {
      section = `[${heading[2]?.toLowerCase()}]`;
      layout.headings.set(section, heading[1] ?? '');
      layout.comments ||= heading[3] !== undefined;
      at += heading[0].length;
      layout.ends.set(section, at);
    } else if (!head || (!head[3] && take(/(?=\{)|[^=\r\n"]*\{[ \t]*$/my, text, at))) {
      layout.block ??= at;
      at = pastBrackets(text, text.indexOf('{', at));
      layout.ends.set(section, endOfLine(text, at));
    } else {
      const [whole, verb = '', key, equals, command] = head;
      const name = key ?? command ?? '';
      const valueAt = at + whole.length;
      const { end, sure } = equals
        ? assigned(text, valueAt)
        : { end: past(verb ? SET_COMMAND : COMMAND, text, valueAt), sure: true };
      const lineEnd = endOfLine(text, end);
      const rest = text.slice(end, lineEnd);
      const followed = /[^ \t;]/.test(rest);
      const adds = ADDS.test(name) && (!equals || /^\W/.test(name));
      const setting: Setting = {
        ...{ section, name, assigns: equals !== undefined, start: at, valueAt, end, lineEnd },
        key: section + name.replaceAll('"', '').toLowerCase() + (adds ? ` ${text.slice(valueAt, end)}` : ''),
        doubt: at < unsure.until ? unsure.why : undefined,
        loose: followed && !sure,
      };
      const reach = reachOf(text, setting);
      if (reach > lineEnd) {
        setting.doubt ??= 'may go on in the next line';
        unsure = { until: reach, why: 'may be part of the value above it' };
      }
      layout.settings.push(setting);
      layout.ends.set(section, Math.max(lineEnd, reach > lineEnd ? endOfLine(text, reach) : 0));
      layout.comments ||= followed && sure && setting.assigns;
      // After `key = 1`, a semicolon begins a comment in one game and another setting in the next.
      const more = (equals ? /^[ \t]*;[ \t]*(?=[\w.[\]]+[ \t]*=)/ : /^[ \t]*;[ \t;]*/).exec(rest);
      if (more && equals) unsure = { until: Math.max(lineEnd, unsure.until), why: 'may be a comment or a setting' };
      at = more ? end + more[0].length : /^[ \t]*\/\*/.test(rest) ? end : lineEnd;
    }
  }
  return layout;
}

export const keysIn = (text: string): string[] => layoutOf(text, false).settings.map(({ key }) => key);

export interface Edit {
  from: number;
  to: number;
  text: string;
}

/** Edits at one place keep their order. */
export function edited(text: string, edits: readonly Edit[]): string {
  let done = 0;
  const pieces = edits
    .toSorted((a, b) => a.from - b.from)
    .map((edit) => {
      const kept = text.slice(done, edit.from);
      done = edit.to;
      return kept + edit.text;
    });
  return pieces.join('') + text.slice(done);
}

export const lineBreakOf = (text: string): string => /\r\n?|\n/.exec(text)?.[0] ?? '\n';

/** The settings in a value such as `(A=1,B="x")`. Undefined for any other value. */
function fieldsOf(value: string) {
  const places = /^[({]/.test(value) ? partsOf(value, 0) : undefined;
  if (places?.at(-1) !== value.length - 1) return undefined;
  const parts = places.map((to, index) => ({ from: (places[index - 1] ?? 0) + 1, to }));
  const fields = parts
    .filter(({ from, to }) => /[^ \t\r\n]/.test(value.slice(from, to)))
    .map(({ from, to }) => {
      const [, space = '', name, equals = '', inner = ''] =
        /^([ \t\r\n]*)([\w.-]+)([ \t]*=[ \t]*)([\s\S]*[^ \t\r\n])?[ \t\r\n]*$/.exec(value.slice(from, to)) ?? [];
      const at = from + space.length + (name?.length ?? 0) + equals.length;
      return { name: name?.toLowerCase(), text: name + equals + inner, inner, from: at, to: at + inner.length };
    });
  return fields.every(({ name, inner }) => name && !/^[^([{]*[\r\n]/.test(inner)) ? fields : undefined;
}

/** Our value, or where that is a group of settings, the old group with ours laid over it. */
function valueOver(old: string, own: string): string {
  const ours = fieldsOf(own);
  const theirs = fieldsOf(old);
  if (old === '' || old === own || !(ours || theirs?.length || /^\{[\s\S]*\n[\s\S]*=/.test(old))) return own;
  if (!ours || !theirs) throw new UserError('holds a group of settings that cannot be merged one by one');
  const end = theirs.at(-1)?.to ?? 1;
  const missing = ours.filter(({ name }) => !theirs.some((field) => field.name === name)).map(({ text }) => text);
  return edited(old, [
    ...theirs.flatMap(({ name, inner, from, to }) => {
      const field = ours.find((each) => each.name === name);
      return field ? { from, to, text: valueOver(inner, field.inner) } : [];
    }),
    { from: end, to: end, text: [...(theirs.length > 0 ? [''] : []), ...missing].join(',') },
  ]);
}

/** `old` with the settings of `own`, and every other byte as it was. Throws a UserError where games read it differently. */
export function mergeLines(old: string, own: string): string {
  const spaced = !/^[ \t]*[^\s#;/[=-][^=\r\n]*$/m.test(own) && /^[ \t]*\w+ [\w ]*\w *=/m.test(own);
  const [ours, theirs] = [layoutOf(own, spaced), layoutOf(old, spaced)];
  if (ours.block !== undefined) throw new UserError('the template has a block in braces');
  const eol = lineBreakOf(old);
  const ourText = (from: number, to: number): string => own.slice(from, to).replace(/\r?\n/g, eol);
  const comments = theirs.comments || ours.comments || ours.settings.some(({ loose }) => loose);
  const ourLine = (setting: Setting): string =>
    ourText(setting.start, setting.assigns ? past(/(?:;$)?/my, own, setting.end) : setting.end);

  const replace = (found: Setting, setting: Setting): Edit => {
    const text = ourText(setting.valueAt, setting.end);
    const value = old.slice(found.valueAt, found.end);
    const alike = found.name === setting.name && found.assigns === setting.assigns && (found.assigns || value !== '');
    if (alike && value === text) return { from: 0, to: 0, text: '' };
    try {
      if (found.doubt) throw new UserError(found.doubt);
      if (found.loose && !comments) throw new UserError('ends in what may be a comment or part of its value');
      const head = alike ? old.slice(found.start, found.valueAt) : ourText(setting.start, setting.valueAt);
      const gap = value === '' && found.end < found.lineEnd ? ' ' : '';
      return { from: found.start, to: found.end, text: head + valueOver(value, text) + gap };
    } catch (error) {
      const why = error instanceof UserError ? error.message : error;
      throw new UserError(`${quote(found.name)} on line ${lineAt(old, found.start)} ${why}`);
    }
  };

  const edits: Edit[] = [];
  const added = new Map<string, string[]>();
  for (const key of new Set(ours.settings.map((setting) => setting.key))) {
    const wanted = ours.settings.filter((setting) => setting.key === key);
    const found = theirs.settings.filter((setting) => setting.key === key);
    const values = new Set(found.map(({ valueAt, end }) => old.slice(valueAt, end)));
    if (found.length > wanted.length && (wanted.length > 1 || values.size > 1)) {
      const lines = found.map(({ start }) => lineAt(old, start)).slice(0, 10);
      throw new UserError(`${quote(found[0]?.name ?? '')} is on lines ${lines.join(', ')}, which may be a list`);
    }
    for (const [index, setting] of wanted.entries()) {
      const places = wanted.length === 1 ? found : found.slice(index, index + 1);
      edits.push(...places.map((place) => replace(place, setting)));
      if (places.length === 0) added.set(setting.section, [...(added.get(setting.section) ?? []), ourLine(setting)]);
    }
  }

  const top = past(/(?:\xef\xbb\xbf)?/y, old, 0);
  const bottom = old.replace(/(?:\r\n?|\n)$/, '').length;
  const isNew = (section: string): number => Number(section !== '' && !theirs.ends.has(section));
  for (const [section, lines] of [...added].sort(([a], [b]) => isNew(a) - isNew(b))) {
    if (isNew(section)) lines.unshift(ours.headings.get(section) ?? '');
    const at = theirs.ends.get(section) ?? (section === '' && theirs.headings.size > 0 ? top : bottom);
    const first = at === top;
    // An empty line ends a value that a backslash may have left open.
    const gap = old[at - 1] === '\\' ? eol : '';
    edits.push({ from: at, to: at, text: gap + lines.map((line) => (first ? line + eol : eol + line)).join('') });
  }
  const result = edited(old, edits);
  const now = new Set(layoutOf(result, spaced).settings.map(({ key }) => key));
  if (ours.settings.every(({ key }) => now.has(key))) return result;
  throw new UserError('a comment or a value in it is never closed');
}
