import { UserError } from '../errors.ts';

const NAMES = ['lobby', 'port', 'capacity', 'dir', 'host', 'name', 'password', 'rconpassword'] as const;
/** `${word}` is left to a shell, and `{{word}}` stands for a literal `{word}`. `{port+1}` is the next port. */
const PLACEHOLDER = /\{(\{(?:[a-z]+|port\+\d{1,5})\})\}|(?<!\$)\{([a-z]+)(?:(?<=\{port)\+(\d{1,5}))?\}/gi;

export type Placeholders = Partial<Record<(typeof NAMES)[number], string | number>>;

export function checkPlaceholders(text: string): string {
  for (const [whole, , name] of text.matchAll(PLACEHOLDER)) {
    if (name === undefined || NAMES.some((known) => known === name)) continue;
    const known = NAMES.map((known) => `{${known}}`).join(', ');
    throw new UserError(`${whole} is not a placeholder; use one of ${known}, or write {${whole}} to keep the braces`);
  }
  return text;
}

/** One pass, so that a value which looks like a placeholder stays as it is. */
export function fill(text: string, values: Placeholders): string {
  const known = new Map(Object.entries(values));
  return text.replace(PLACEHOLDER, (whole, literal?: string, name?: string, offset?: string) => {
    const value = known.get(name ?? '');
    return String(literal ?? (typeof value === 'number' ? value + Number(offset ?? 0) : value) ?? whole);
  });
}
