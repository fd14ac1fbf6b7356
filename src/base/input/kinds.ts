import { resolve } from 'node:path';
import * as v from 'valibot';
import { UserError } from '../errors.ts';
import { parseDuration } from '../text/duration.ts';
import { quote } from '../text/terminal.ts';
import { command, parsed, template, wholeNumber } from './toml.ts';

/** A type of value with its limits, which hold whether it comes from TOML or from one line of text. */
export interface Kind<T> {
  schema: v.GenericSchema<unknown, T>;
  /** From a flag, a variable or a file. Refuses with a UserError. */
  parse(text: string): T;
  /** The argument's name in `--help`. Empty for a switch. */
  shows: string;
  /** How a file in the flag directory spells it. */
  spelling: 'text' | 'duration' | 'json';
}

const MOST = 999_999_999;

export function parseCount(text: string): number {
  if (!/^\d{1,9}$/.test(text.trim())) throw new UserError(`${quote(text)} is not a whole number, such as 3`);
  return Number(text);
}

/** Bytes for a size such as `32MB`. Units count in 1024s, however they are spelt. */
export function parseSize(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([KMG])(?:i?B)?$/i.exec(text.trim()) ?? [];
  const bytes = Math.round(Number(amount) * 1024 ** ('KMG'.indexOf(unit.toUpperCase()) + 1));
  if (!(bytes >= 1024)) throw new UserError(`${quote(text)} is not a size; write it like 512KB, 32MB or 1GB`);
  return bytes;
}

/** The spellings that Go takes. */
function parseBoolean(text: string): boolean {
  if (/^(1|t|true)$/i.test(text.trim())) return true;
  if (/^(0|f|false)$/i.test(text.trim())) return false;
  throw new UserError(`${quote(text)} is neither true nor false`);
}

export const parseList = (text: string): string[] => (text === '' ? [] : text.split(','));

/** Text that a parser turns into a value, in TOML too unless a schema is given. */
export function textual<T>(shows: string, parse: (text: string) => T, schema?: Kind<T>['schema']): Kind<T> {
  return { schema: schema ?? parsed(parse), parse, shows, spelling: 'text' };
}

export function count(least: number, most = MOST): Kind<number> {
  const parse = (text: string): number => {
    const value = parseCount(text);
    if (value < least || value > most) throw new UserError(`${value} is not a whole number from ${least} to ${most}`);
    return value;
  };
  return { schema: wholeNumber(least, most), parse, shows: 'count', spelling: 'json' };
}

/** Of a value that only TOML can hold. */
export function structured<T>(schema: Kind<T>['schema']): Kind<T> {
  const parse = (): never => {
    throw new UserError('it can be set only in lobbyring.toml');
  };
  return textual('', parse, schema);
}

export const SEATS = count(1);
export const TEXT: Kind<string> = textual('text', String, v.string());
export const TEMPLATE: Kind<string> = textual('text', String, template);
export const COMMAND: Kind<string[]> = textual('program,arg...', parseList, command);
export const DIRECTORY: Kind<string> = textual('dir', (path) => path && resolve(path));
export const SIZE: Kind<number> = textual('size', parseSize);
export const DURATION: Kind<number> = { ...textual('duration', parseDuration), spelling: 'duration' };
export const SWITCH: Kind<boolean> = { schema: v.boolean(), parse: parseBoolean, shows: '', spelling: 'json' };
export const TEMPLATES: Kind<Record<string, string>> = structured(v.record(v.string(), template));
