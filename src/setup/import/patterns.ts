// A panel's regular expressions, as a profile's rules. Each function throws a UserError that says why it cannot.
import { orNothing, UserError } from '../../base/errors.ts';
import { unicodeEscape } from '../../base/text/terminal.ts';
import type { ImportedRule } from './template.ts';

const LONGEST = 1000;
const MOST_BRANCHES = 16;
const PIECE = /\\.|\[\^?(?:\\.|[^\]\\])*\]|\(\?<\w+>|\(\?<?[:=!]|\{\d+(?:,\d*)?\}|./gs;
/** The groups by which AMP knows a player, the surest first. */
const KEYS = ['userid', 'sessionid', 'username'];

const piecesOf = (pattern: string): string[] => pattern.match(PIECE) ?? [];
const groupIn = (piece: string): string | undefined => /^\(\?<(\w+)>$/.exec(piece)?.[1];
const groupsIn = (pattern: string): string[] => piecesOf(pattern).flatMap((piece) => groupIn(piece) ?? []);

interface Group {
  start: number;
  end: number;
  bars: number[];
}

/** Each group by the places of its brackets and bars, the whole pattern first and outer ones before inner. */
function outline(pieces: string[]): Group[] {
  const all: Group[] = [{ start: -1, end: pieces.length, bars: [] }];
  const open = [...all];
  for (const [at, piece] of pieces.entries()) {
    if (piece === '|') open.at(-1)?.bars.push(at);
    else if (piece === ')') Object.assign(open.pop() ?? {}, { end: at });
    else if (piece.startsWith('(')) {
      const group = { start: at, end: at, bars: [] };
      all.push(group);
      open.push(group);
    }
  }
  return all;
}

/** .NET lets alternatives share a group's name, and Node 20 does not. So each becomes a pattern of its own. */
function branches(pattern: string, room = MOST_BRANCHES): string[] {
  const pieces = piecesOf(pattern);
  for (const { start, end, bars } of outline(pieces)) {
    if (bars.length === 0) continue;
    const parts = [start, ...bars].map((from, index) => pieces.slice(from + 1, bars[index] ?? end).join(''));
    const names = parts.flatMap((part) => [...new Set(groupsIn(part))]);
    if (start >= 0 && new Set(names).size === names.length) continue;
    if (parts.length > room) throw new UserError('it has too many alternatives');
    const [before, after] = [pieces.slice(0, start + 1).join(''), pieces.slice(end).join('')];
    return parts.flatMap((part) => branches(before + part + after, room / parts.length));
  }
  return [pattern];
}

/** The supervisor tries each rule on every line, so one that backtracks without end would hang it. */
function checkSpeed(pattern: string): void {
  const pieces = piecesOf(pattern);
  const repeats = (piece = ''): boolean => /^[*+]$|^\{\d+,\d*\}$|^\{\d\d+\}$/.test(piece);
  const nested = outline(pieces).some(
    ({ start, end }) =>
      repeats(pieces[end + 1]) && pieces.slice(start + 1, end).some((piece) => repeats(piece) || /^[|?]$/.test(piece)),
  );
  const bare = pieces.filter((piece) => !/^[()?]/.test(piece));
  const inARow = bare.some((_, at) => [0, 2, 4, 6].every((step) => repeats(bare[at + step])));
  if (nested || inARow) throw new UserError('it could take for ever on some lines');
}

const SPELLINGS: Record<string, string> = { '\\e': '\\x1b', '\\A': '^', '\\z': '$', '\\Z': '$' };

/** Patterns that each match a whole line, trimmed at its end, wherever the panel's would find something in it. */
function translate(source: string): string[] {
  if (source.length > LONGEST) throw new UserError(`it is longer than ${LONGEST} characters`);
  const pieces = piecesOf(source.replaceAll('(?P<', '(?<')).map((piece, at, all) => {
    if (/^\\[pPkG1-9]$/.test(piece)) throw new UserError(`it uses ${piece}, which is not carried over`);
    const optional = /^[?*]$/.test(all[at + 1] ?? '');
    if (piece === '\\n' && !optional) throw new UserError('it spans several lines');
    // A mark of direction cannot be seen, and a game prints it in some versions only.
    if (/^[\u200e\u200f]$/.test(piece)) return unicodeEscape(piece) + (optional ? '' : '?');
    return SPELLINGS[piece] ?? piece;
  });
  return branches(pieces.join('')).map((branch) => {
    const all = piecesOf(branch);
    const [head, tail] = [all[0] === '^' ? '' : '.*?', all.at(-1) === '$' ? '' : '.*'];
    const own = all.slice(head ? 0 : 1, tail ? undefined : -1);
    while (/^( |\\[ sr])$/.test(own.at(-1) ?? '')) own.pop();
    const pattern = head + own.join('') + tail;
    if (!orNothing(() => new RegExp(pattern))) throw new UserError('it is not a pattern that JavaScript takes');
    checkSpeed(pattern);
    return pattern;
  });
}

function renamed(pattern: string, names: Record<string, string>): string {
  const known = new Map(Object.entries(names));
  const spell = (group: string): string => (known.has(group) ? `(?<${known.get(group)}>` : '(?:');
  return piecesOf(pattern)
    .map((piece) => (groupIn(piece) ? spell(groupIn(piece) ?? '') : piece))
    .join('');
}

export function readyRules(source: string): ImportedRule[] {
  return translate(source).map((pattern) => ({ means: 'ready', pattern: renamed(pattern, {}) }));
}

export function readyAtText(text: string): ImportedRule {
  return { means: 'ready', pattern: `.*${text.trim().replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}.*` };
}

/** A leave finds its player only by a key that the join has too. */
export function playerRules(join: string, leave: string): ImportedRule[] {
  const [joins, leaves] = [translate(join.replace('(BOT|', '((?<bot>BOT)|')), translate(leave)];
  const having = (key: string) => (pattern: string) => groupsIn(pattern).includes(key);
  const key = KEYS.find((key) => joins.every(having(key)) && leaves.some(having(key)));
  if (!key) throw new UserError('its join and its leave do not name a player in the same way');
  const names = { [key]: 'id', username: 'name' };
  return [
    ...joins.map((pattern): ImportedRule => ({ means: 'join', pattern: renamed(pattern, { ...names, bot: 'bot' }) })),
    ...leaves
      .filter(having(key))
      .map((pattern): ImportedRule => ({ means: 'leave', pattern: renamed(pattern, names) })),
  ];
}

/** The rules, or none and a word on why. */
export function unlessUnusable(what: string, gaps: string[], rules: () => ImportedRule[]): ImportedRule[] {
  try {
    return rules();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    gaps.push(`${what}: ${error.message}.`);
    return [];
  }
}
