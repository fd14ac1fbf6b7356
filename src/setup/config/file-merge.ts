// Laying a template's settings over a file in which the game or its operator keeps others.
import { createRequire } from 'node:module';
import { isDeepStrictEqual } from 'node:util';
import type * as Jsonc from 'jsonc-parser';
import { parse as parseToml, TomlError } from 'smol-toml';
import { describeError, orNothing, UserError } from '../../base/errors.ts';
import { quote } from '../../base/text/terminal.ts';
import { extensionOf } from './file-formats.ts';
import { type Edit, edited, lineBreakOf, mergeLines } from './file-lines.ts';

/** As a template's first line, asks for a merge. */
export const MERGE = '# lobbyring: merge\n';

const MARK = /^([ \t]*)(?:[^\w\s][^\w\r\n]*)?lobby[ _-]?ring[^a-z\r\n]*merge[^\w\r\n]*(?:\r?\n|$)/im;
/** What is probably meant as the mark. */
const NEAR_MARK =
  /^[ \t]*(?:#|\/\/|;|--|<!--).{0,3}(?:lob\w+ *[:=] *\w+ *$|lob\w+\W+merg.*|(?:\w+\W+)?merge\W*?$|merge\W+lob.*)/im;

/** The template with its merge mark first and as `MERGE` has it, however it was typed and indented. */
export function withPlainMark(template: string): string {
  const [mark, indent] = MARK.exec(template) ?? [];
  if (mark !== undefined) return MERGE + template.replace(MARK, '').replace(new RegExp(`^${indent}`, 'gm'), '');
  const near = NEAR_MARK.exec(template.trimStart().split('\n', 1).join())?.[0].trim();
  if (near === undefined) return template;
  throw new UserError(`its template begins ${quote(near)}; write "${MERGE.trim()}" to merge, or remove that line`);
}

export const isTable = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function overlay(old: unknown, own: unknown): unknown {
  if (!isTable(old) || !isTable(own)) return own;
  const laid = Object.entries(own).map(([key, value]) => [key, overlay(old[key], value)]);
  return { ...old, ...Object.fromEntries(laid) };
}

function mergeJson(old: string, own: string): string {
  const jsonc: typeof Jsonc = createRequire(import.meta.url)('jsonc-parser');
  const treeOf = (text: string, what: string): Jsonc.Node => {
    const errors: Jsonc.ParseError[] = [];
    const tree = jsonc.parseTree(text.replace(/^\xef\xbb\xbf/, '   '), errors, { allowTrailingComma: true });
    if (tree?.type === 'object' && errors.length === 0) return tree;
    const line = text.slice(0, errors[0]?.offset ?? 0).split('\n').length;
    throw new UserError(`${what} is not valid JSON with an object at its top; see line ${line}`);
  };
  // Values go over as text, since a Steam id does not fit a double.
  const ourText = ({ offset, length }: Jsonc.Node): string =>
    own.slice(offset, offset + length).replace(/\r?\n/g, lineBreakOf(old));
  const nameOf = (property: Jsonc.Node): unknown => property.children?.[0]?.value;
  const lay = (theirs: Jsonc.Node | undefined, ours: Jsonc.Node | undefined): Edit[] => {
    if (!theirs || !ours) return [];
    if (theirs.type !== 'object' || ours.type !== 'object') {
      return [{ from: theirs.offset, to: theirs.offset + theirs.length, text: ourText(ours) }];
    }
    const { children: present = [], offset } = theirs;
    const space = /[ \t\r\n]*$/.exec(old.slice(offset + 1, present[0]?.offset ?? offset + 1))?.[0] ?? '';
    const like = (property: Jsonc.Node) => present.filter((each) => nameOf(each) === nameOf(property));
    const wanted = ours.children ?? [];
    // New keys go first, where no comma or comment of the operator's has to move.
    const added = wanted.filter((each) => like(each).length === 0).map((each) => space + ourText(each));
    return [
      { from: offset + 1, to: offset + 1, text: [...added, ...(present.length > 0 ? [''] : [])].join(',') },
      ...wanted.flatMap((each) => like(each).flatMap(({ children }) => lay(children?.[1], each.children?.[1]))),
    ];
  };
  return edited(old, lay(treeOf(old, 'the file that is there'), treeOf(own, 'its template')));
}

/** As Java reads them: a key ends at `=`, `:` or a space, and a backslash joins two lines. */
const ESCAPED = String.raw`\\(?:\r\n|[^]|$)`;
const PROPERTY = new RegExp(
  String.raw`(?:^\xef\xbb\xbf)?[ \t\f]*(?:[#!].*|((?:${ESCAPED}|[^\\ \t\f\r\n=:])+)([ \t\f]*[=:]?[ \t\f]*)((?:${ESCAPED}|[^\\\r\n])*)|.+)`,
  'g',
);

function propertiesOf(text: string) {
  return [...text.matchAll(PROPERTY)].flatMap(({ 0: whole, 1: name, 2: equals = '', 3: value = '', index }) => {
    if (name === undefined) return [];
    const key = name
      .replace(/\\(?:\r\n?|\n)[ \t\f]*/g, '')
      .replace(/\\(?:u([\da-f]{4})|(.))/gi, (_, code, plain) => plain ?? String.fromCharCode(Number(`0x${code}`)));
    return { key, name, equals, value, end: index + whole.length };
  });
}

function mergeProperties(old: string, own: string): string {
  const eol = lineBreakOf(old);
  const ours = new Map(propertiesOf(own.replace(/\r?\n/g, eol)).map((each) => [each.key, each]));
  const theirs = propertiesOf(old);
  const edits = theirs.flatMap(({ key, equals, value, end }) => {
    const wanted = ours.get(key);
    if (!wanted) return [];
    // Games other than Java's know only `=`.
    const text = (equals.includes('=') ? equals : wanted.equals) + wanted.value;
    return { from: end - value.length - equals.length, to: end, text };
  });
  const added = [...ours.values()].filter(({ key }) => !theirs.some((each) => each.key === key));
  const text = edited(old, edits);
  if (added.length === 0) return text;
  const ended = /[\r\n]$/.test(text) ? text : text + eol;
  // An empty line ends a value that a backslash has left open.
  const gap = /\\(?:\r\n?|\n)$/.test(ended) ? eol : '';
  return ended + gap + added.map(({ name, equals, value }) => name + equals + value + eol).join('');
}

/** By lines, and then proved by what the result means. */
function mergeToml(old: string, own: string): string {
  const read = (text: string): unknown =>
    structuredClone(parseToml(new TextDecoder().decode(Buffer.from(text, 'latin1')), { integersAsBigInt: 'asNeeded' }));
  const valid = (text: string, what: string): unknown => {
    try {
      return read(text);
    } catch (error) {
      throw new UserError(`${what} is not valid TOML${error instanceof TomlError ? `; see line ${error.line}` : ''}`);
    }
  };
  const wanted = overlay(valid(old, 'the file that is there'), valid(own, 'its template'));
  const text = mergeLines(old, own);
  if (orNothing(() => isDeepStrictEqual(read(text), wanted))) return text;
  throw new UserError("it spells one of the template's keys or tables in another way");
}

const MERGERS = new Map(Object.entries({ json: mergeJson, properties: mergeProperties, toml: mergeToml }));

export const canMerge = (target: string): boolean => !['xml', 'yml', 'yaml', 'lua'].includes(extensionOf(target));

/** What to write in place of `old`. A game keeps all its settings in a properties file, so that is always merged. */
export function merged(target: string, text: string, old: Buffer | undefined): Buffer {
  const own = Buffer.from(text.startsWith(MERGE) ? text.slice(MERGE.length) : text);
  const extension = extensionOf(target);
  if (extension !== 'properties' && !text.startsWith(MERGE)) return own;
  // As Latin-1, any bytes come back unchanged.
  const theirs = old?.toString('latin1') ?? '';
  if (/^(?:\xef\xbb\xbf)?[ \t\r\n]*$/.test(theirs)) return Buffer.concat([old ?? Buffer.of(), own]);
  try {
    if (theirs.includes('\0')) throw new UserError('it is UTF-16, or not text');
    return Buffer.from((MERGERS.get(extension) ?? mergeLines)(theirs, own.toString('latin1')), 'latin1');
  } catch (error) {
    throw new UserError(`cannot be merged, and is left as it was: ${describeError(error)}. Mend that, and start again`);
  }
}
