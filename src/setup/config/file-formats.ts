import { extname } from 'node:path';
import { concerning, UserError } from '../../base/errors.ts';
import { fill, isPlaceholder, PLACEHOLDER, type Placeholders } from '../../base/input/placeholders.ts';
import { unicodeEscape } from '../../base/text/terminal.ts';
import type { Game } from '../games/game.ts';
import { QUOTE } from '../games/say.ts';

/** Where in a file a placeholder stands. */
interface Surroundings {
  /** The string or comment around it, from its opening mark. Empty outside of one. */
  within: string;
  /** The rest of its line, on each side. */
  before: string;
  after: string;
}

interface FileFormat {
  /** Finds the strings and comments. */
  spans: RegExp;
  /** The value as it must be spelt there to stay text. Throws a UserError that says what cannot stand there. */
  spell(value: string, place: Surroundings): string;
}

export function without(value: string, forbidden: RegExp, where: string): string {
  const at = value.search(forbidden);
  const found =
    /\p{Cc}/u.exec(value)?.[0] ??
    forbidden.exec(value)?.[0].replace(/^[\ud800-\udbff]$/, () => value.slice(at, at + 2));
  if (found === undefined) return value;
  const shown = /\p{Cc}/u.test(found) ? 'a line break or control character' : `"${found}"`.replace('"""', `'"'`);
  // Some characters matter only at an end.
  const inside = forbidden.test(`x${value}x`) || /\p{Cc}/u.test(found);
  const place = inside
    ? 'in it'
    : found === value
      ? 'as all of it'
      : forbidden.test(`${value}x`)
        ? 'at its start'
        : 'at its end';
  throw new UserError(`has ${shown} ${place}, which cannot stand ${where}`);
}

const NOTHING = /(?!)/g;
const DOUBLE = String.raw`"(?:[^"\\\n]|\\.)*"`;
const anyOf = (...sources: string[]): RegExp => new RegExp(sources.join('|'), 'gm');

/** The inside of a string of JSON, TOML or YAML. */
const backslashed = (value: string): string =>
  value.replace(/["\\]/g, '\\$&').replace(/[\p{Cc}\u2028\u2029]/gu, unicodeEscape);

const properties: FileFormat = {
  spans: NOTHING,
  spell: (value, { before }) =>
    value
      .replace(/\\/g, '\\\\')
      .replace(/[=:]/.test(before) ? /^ /g : /[ =:#!]/g, '\\$&')
      .replace(/\p{Cc}/gu, unicodeEscape),
};

const json: FileFormat = {
  spans: anyOf(DOUBLE, '//.*'),
  spell: (value, { within }) => (within ? backslashed(value) : `"${backslashed(value)}"`),
};

const xml: FileFormat = {
  spans: /<!\[CDATA\[[\s\S]*?(?:\]\]>|$)|<!--[\s\S]*?(?:-->|$)/g,
  spell(value, { within }) {
    if (within.startsWith('<![')) return without(value, /\]\]|\]$|^\]?>/, 'in a CDATA section');
    if (within) return without(value, /--|^-|-$/, 'in a comment');
    without(value.replace(/[\t\n\r]/g, ''), NOTHING, 'in XML');
    const named: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };
    return value.replace(/[&<>"'\t\n\r]/g, (character) => `&${named[character] ?? `#${character.charCodeAt(0)}`};`);
  },
};

const toml: FileFormat = {
  spans: anyOf(String.raw`"""(?:[^\\]|\\[^])*?"""`, "'''[^]*?'''", DOUBLE, "'.*?'", '#.*'),
  spell(value, place) {
    if (!place.within.startsWith("'")) return json.spell(value, place);
    return without(value, /'/, 'between single quotes; put double quotes around the placeholder');
  },
};

/** A quote opens a YAML string only where a value begins. */
const YAML_VALUE = String.raw`(?<=^[ \t]*|[:-][ \t]+|[,[{][ \t]*)`;

const yaml: FileFormat = {
  spans: anyOf(
    String.raw`(?=["'])${YAML_VALUE}(?:"(?:[^"\\]|\\[^])*"|'(?:[^']|'')*')`,
    String.raw`(?<!\S)#.*`,
    // A block of text: its mark, and the lines that are indented further than its key.
    String.raw`(?=[|>])(?<=^( *)\S.*[:-] +)[|>][\d+-]*\r?(?:\n(?:\1 .*|)\r?$)+`,
  ),
  spell(value, { within, before, after }) {
    if (within.startsWith('"')) return backslashed(value);
    if (within.startsWith("'")) return without(value, NOTHING, 'between single quotes').replaceAll("'", "''");
    if (within) return without(value, /^ /, 'in a block of text');
    const opens = new RegExp(`${YAML_VALUE}$`).test(before);
    const closes = /[[{]/.test(before) ? /^\s*($|[,\]}])|^\s+#/ : /^\s*$|^\s+#|^:(\s|$)/;
    if (opens && closes.test(after)) return `"${backslashed(value)}"`;
    return without(value, /[^\p{L}\p{N} ._/]/u, 'outside quotes; put double quotes around the whole value');
  },
};

const lua: FileFormat = {
  spans: anyOf(String.raw`(?:--)?\[(=*)\[[^]*?\]\1\]`, '--.*', DOUBLE, String.raw`'(?:[^'\\\n]|\\.)*'`),
  spell(value, { within }) {
    if (/^(--)?\[/.test(within)) return without(value, /\]/, 'between long brackets; use double quotes');
    const inside = value
      .replace(/["'\\]/g, '\\$&')
      .replace(/[^ -~\x80-\uffff]/g, (character) => `\\${String(character.charCodeAt(0)).padStart(3, '0')}`);
    return within ? inside : `"${inside}"`;
  },
};

const script: FileFormat = {
  spans: NOTHING,
  spell: (value) => without(value, /[^\p{L}\p{N}._/-]/u, 'in a script; pass it to the script through env'),
};

/** Lines of `key = value`, or of console commands. No two games agree on an escape, so what needs one is refused. */
const lines: FileFormat = {
  spans: /"[^"\n]*"|(?<=[=\s])'[^'\n]*'/g,
  spell(value, { within, before }) {
    if (within.startsWith('"')) return without(value, /["\\]/, 'between double quotes in a file of this kind');
    if (within) return without(value, /['\\]/, 'between single quotes in a file of this kind');
    if (/^\s*[^\s=]+\s*=/.test(before))
      return without(
        value,
        /^["'{\s]|[\\\s]$|;|(?<=^|\s)(#|\/\/)(?=\s|$)|(?<=^[\d.-]+\s*)(#|\/\/)|[([{]$/,
        'outside quotes here',
      );
    return without(value, /[;"#\\$[\]{}]|\/[/*]|^\s|\s$/, 'outside quotes here');
  },
};

/** The script of `sh -c`. With `console`, what it passes on is read again by the game. */
export const shell = (console: boolean): FileFormat => ({
  spans: anyOf(String.raw`\\.`, String.raw`"(?:[^"\\]|\\[^])*"`, "'[^']*'"),
  spell(value, { within }) {
    const where = 'in a script; pass it to the script through env, or as a further argument';
    if (console) without(value, /["\\;#]/, where);
    return without(value, within.startsWith("'") ? /'/ : within ? /["$`\\]/ : /[^\p{L}\p{N}._/+=:,@%-]/u, where);
  },
});

/** The console's own language, for a game whose profile says that its arguments and `.cfg` files are in it. */
export function commandFormat({ values, quoting }: Game): FileFormat | undefined {
  if (!values.commands) return undefined;
  return {
    spans: anyOf(DOUBLE),
    spell(value, place) {
      if (!place.within) return lines.spell(value, place);
      const quoted = QUOTE[quoting](value);
      // DDNet takes an escaped backslash before the last quote for an escaped quote, when it looks for the next command.
      without(value, /^"\s*$/.test(place.after) ? NOTHING : /\\$/, 'in this console command');
      return quoting === 'quake' || quoting === 'none' ? without(value, /"/, 'between double quotes') : quoted;
    },
  };
}

const FORMATS = new Map(Object.entries({ properties, json, xml, toml, yaml, yml: yaml, lua, sh: script }));

export const extensionOf = (target: string): string => extname(target).slice(1).toLowerCase();

export const formatOf = (target: string, game?: Game): FileFormat =>
  FORMATS.get(extensionOf(target)) ??
  (game && extensionOf(target) === 'cfg' ? commandFormat(game) : undefined) ??
  lines;

/** Which braces stay as they are: those around no placeholder's name, or those around one that has no value. */
type Kept = 'unknown' | 'unset' | undefined;

/** Fills in one pass. Numbers go as they are, and text as `spell` has it. */
export function fillWith(
  text: string,
  values: Placeholders,
  spell: (value: string, word: string, start: number, end: number) => string,
  kept?: Kept,
): string {
  const known = new Map(Object.entries(values));
  return text.replace(PLACEHOLDER, (whole, literal: string | undefined, word: string, at: number) => {
    if (kept === 'unknown' && !isPlaceholder(literal ?? word)) return whole;
    if (literal) return `{${literal}}`;
    return concerning(whole, () => {
      const [name = ''] = word.split('+');
      const value = known.get(name);
      if (value === undefined && kept !== 'unset') throw new UserError(`has no value; set ${name}`);
      return typeof value === 'string' ? spell(value, word, at, at + whole.length) : fill(whole, values);
    });
  });
}

export function fillAs({ spans, spell }: FileFormat, template: string, values: Placeholders, kept?: Kept): string {
  const masked = template.replace(PLACEHOLDER, (whole) => 'x'.repeat(whole.length));
  const marked = [...masked.matchAll(spans)];
  const inPlace = (value: string, _: string, start: number, end: number): string =>
    spell(value, {
      within: marked.find((span) => span.index < start && start < span.index + span[0].length)?.[0] ?? '',
      before: masked.slice(masked.lastIndexOf('\n', start) + 1, start),
      after: masked.slice(end).split('\n', 1)[0] ?? '',
    });
  return fillWith(template, values, inPlace, kept);
}
