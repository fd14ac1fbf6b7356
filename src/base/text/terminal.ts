const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu;

/** One UTF-16 unit as JSON and a pattern spell it: `\u001b`. */
export const unicodeEscape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Text that cannot move a cursor, colour a terminal or reverse what follows it. Tabs stay only if asked for. */
export function printable(text: string, keepTabs = false): string {
  return text.replace(UNSAFE, (character) => (keepTabs && character === '\t' ? character : unicodeEscape(character)));
}

/** JSON that is safe on a terminal, and reads back the same. */
export function printableJson(value: unknown, indent = 0): string {
  return JSON.stringify(value, null, indent).replace(/[^\n]+/g, (line) => printable(line));
}

/** A value as an error message shows it: printable, short and in quotes. */
export function quote(text: string, limit = 60): string {
  return `"${printable(text.length > limit ? `${text.slice(0, limit)}...` : text)}"`;
}

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : many}`;
}
