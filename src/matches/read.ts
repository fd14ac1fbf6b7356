import { readFileSync, statSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import * as v from 'valibot';
import { describeError, errorCode, UserError } from '../errors.ts';
import type { MatchRecord } from '../facts/record.ts';
import { quote } from '../text/terminal.ts';
import { parseTime } from '../text/time.ts';

export const LARGEST_RECORD = 64 * 1024 * 1024;
const TOO_LARGE = 'larger than the limit of 64 MiB for a record';

const text = v.optional(v.string());
const flag = v.optional(v.boolean());
const finite = v.custom<number>(Number.isFinite, 'a number');
const point = v.optional(v.object({ x: finite, y: finite, z: finite }));
const mark = v.optional(v.literal(true));

const kill = v.object({
  shooterId: text,
  shooterName: text,
  shooterSlot: text,
  shooterTeam: v.optional(finite),
  shooterIsBot: flag,
  enemyId: text,
  enemyName: text,
  enemySlot: text,
  enemyTeam: v.optional(finite),
  enemyIsBot: flag,
  shooterLocation: point,
  shotOrigin: point,
  impactLocation: point,
  impactLocationLocal: point,
  impactCollider: text,
  enemyLocation: point,
  roundNumber: v.optional(finite),
  roundStartTime: v.optional(finite),
  killTime: v.optional(finite),
  weapon: text,
  world: mark,
  suicide: mark,
});

const isTime = (value: unknown): boolean => typeof value === 'string' && parseTime(value) !== undefined;

const schema = v.object({
  '@timestamp': v.optional(v.custom<string>(isTime, 'a time such as "2022-09-01T19:05:09Z"')),
  matchId: text,
  game: text,
  arenaName: text,
  team0Score: v.optional(finite),
  team1Score: v.optional(finite),
  gameMode: v.optional(finite),
  version: text,
  scores: v.optional(v.array(v.object({ id: text, name: text, slot: text, isBot: flag, score: finite }))),
  killData: v.array(kill),
  partial: mark,
  imported: mark,
  sequence: v.optional(finite),
  sides: v.optional(v.array(v.string())),
  swaps: v.optional(v.array(finite)),
  matchStartTime: v.optional(finite),
});

/** Reads one record file, gzipped or not. Throws a UserError that names the file and says what is wrong with it. */
export function readRecord(path: string): MatchRecord {
  const result = tryRecord(path);
  if (typeof result === 'string') throw new UserError(`${path}: ${result}`);
  return result;
}

/** The record in a file, or the reason that there is none. */
export function tryRecord(path: string): MatchRecord | string {
  try {
    const file = statSync(path);
    if (!file.isFile()) return 'not a regular file';
    if (file.size > LARGEST_RECORD) return TOO_LARGE;
    return checkRecord(decodeJson(readFileSync(path)));
  } catch (error) {
    return describeError(error);
  }
}

/** Goes by the bytes and not the name, because a bucket's `match.json` is gzipped. */
export function isGzipped(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

export function decodeJson(bytes: Uint8Array): unknown {
  if (bytes.length === 0) throw new UserError('empty');
  try {
    const plain = isGzipped(bytes) ? gunzipSync(bytes, { maxOutputLength: LARGEST_RECORD }) : bytes;
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(plain));
  } catch (error) {
    if (error instanceof SyntaxError) {
      // The rest of the message quotes the file, which may hold names.
      throw new UserError(`not valid JSON${/ at position \d+/.exec(error.message)?.[0] ?? ''}`);
    }
    if (errorCode(error) === 'ERR_BUFFER_TOO_LARGE') throw new UserError(TOO_LARGE);
    if (errorCode(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA') throw new UserError('not UTF-8 text');
    throw new UserError('damaged or cut short: it does not decompress');
  }
}

/** Checks parsed JSON, and drops the keys that a record does not have. */
export function checkRecord(data: unknown): MatchRecord {
  if (typeof data !== 'object' || data === null || !('killData' in data)) {
    throw new UserError('not a match record: it has no "killData"');
  }
  const result = v.safeParse(schema, data, { abortEarly: true });
  if (!result.success) {
    const [issue] = result.issues;
    const expected = issue.type === 'custom' ? issue.message : `of type ${issue.expected}`;
    const found = typeof issue.input === 'string' ? quote(issue.input) : issue.received;
    const fault = issue.input === undefined ? 'is missing' : `should be ${expected}, not ${found}`;
    throw new UserError(`not a match record: ${v.getDotPath(issue)} ${fault}`);
  }
  const { matchStartTime, ...record } = result.output;
  // A match as the game printed it still counts from the server's start.
  if (matchStartTime) {
    for (const each of record.killData) {
      if (each.killTime !== undefined) each.killTime -= matchStartTime;
      if (each.roundStartTime !== undefined) each.roundStartTime -= matchStartTime;
    }
  }
  return record;
}
