import { lstatSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { concerning, describeError, orNothing, UserError } from '../../base/errors.ts';
import { readTextFile } from '../../base/files.ts';
import { MB } from '../../base/text/size.ts';
import { quote } from '../../base/text/terminal.ts';

/** Eggs carry a picture. */
const LARGEST = 4 * MB;

export const readText = (path: string): string => readTextFile(path, LARGEST);

const JSON_STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"?`;

/** JSON as games and panels take it, with comments and trailing commas, made strict. */
const strictJson = (text: string): string =>
  text
    .replace(new RegExp(String.raw`(${JSON_STRING})|//.*|/\*[^]*?(?:\*/|$)`, 'g'), '$1')
    .replace(new RegExp(String.raw`(${JSON_STRING})|,(?=\s*[\]}])`, 'g'), '$1');

export function parseJson(text: string, what: string): unknown {
  try {
    return JSON.parse(strictJson(text));
  } catch (error) {
    throw new UserError(`${what} is not valid JSON: ${quote(describeError(error), 100)}`);
  }
}

/** Whether a file of that name lies beside the template. A path or a link could lead to any file of the operator's. */
export function isBeside(template: string, name: string): boolean {
  return name === basename(name) && orNothing(() => lstatSync(join(dirname(template), name)).isFile()) === true;
}

export function readBeside(template: string, name: string): string {
  if (!isBeside(template, name)) {
    throw new UserError(`it needs ${quote(name)} as a plain file beside it; get that from where the template came`);
  }
  return concerning(`${quote(name)}:`, () => readText(join(dirname(template), name)));
}
