import { readFileSync, statSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import * as v from 'valibot';
import { describeError, errorCode, orNothing, UserError } from '../../base/errors.ts';
import { quote } from '../../base/text/terminal.ts';
import { parseTime } from '../../base/text/time.ts';
import type { Kill, MatchRecord } from '../../core/facts/record.ts';

export const LARGEST_RECORD = 64 * 1024 * 1024;
const USUAL_RECORD = 32 * 1024;
const UTF_8 = new TextDecoder('utf-8', { fatal: true });
const TOO_LARGE = 'larger than the limit of 64 MiB for a record';

const text = v.optional(v.string());
const flag = v.optional(v.boolean());
const finite = v.custom<number>(Number.isFinite, 'a number');
const mark = v.optional(v.literal(true));
const number = v.optional(finite);
const point = v.optional(v.object({ x: finite, y: finite, z: finite }));

// biome-ignore format: a table
const KILL = {
  shooterId: text, shooterName: text, shooterSlot: text, shooterTeam: number, shooterIsBot: flag,
  enemyId: text, enemyName: text, enemySlot: text, enemyTeam: number, enemyIsBot: flag,
  shooterLocation: point, shotOrigin: point, impactLocation: point, impactLocationLocal: point, enemyLocation: point,
  impactCollider: text, weapon: text, roundNumber: number, roundStartTime: number, killTime: number,
  world: mark, suicide: mark,
} satisfies Record<keyof Kill, unknown>;
const FIELDS = new Map<string, unknown>(Object.entries(KILL));

/** Whether the schema would pass a kill as it is. Asking the schema takes as long as parsing the JSON. */
function isPlainKill(kill: unknown): kill is Kill {
  if (!isObject(kill)) return false;
  for (const key in kill) {
    if (!fits(kill[key], FIELDS.get(key))) return false;
  }
  return true;
}

function fits(value: unknown, field: unknown): boolean {
  if (field === text) return typeof value === 'string';
  if (field === number) return Number.isFinite(value);
  if (field === flag) return typeof value === 'boolean';
  if (field === mark) return value === true;
  if (field !== point || !isObject(value) || Object.keys(value).length !== 3) return false;
  return Number.isFinite(value.x) && Number.isFinite(value.y) && Number.isFinite(value.z);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const isTime = (value: unknown): boolean => typeof value === 'string' && parseTime(value) !== undefined;

const schema = v.object({
  '@timestamp': v.optional(v.custom<string>(isTime, 'a time such as "2022-09-01T19:05:09Z"')),
  matchId: text,
  game: text,
  arenaName: text,
  team0Score: number,
  team1Score: number,
  gameMode: number,
  version: text,
  scores: v.optional(v.array(v.object({ id: text, name: text, slot: text, isBot: flag, score: finite }))),
  killData: v.array(v.object(KILL)),
  partial: mark,
  imported: mark,
  alsoLive: mark,
  sequence: number,
  sides: v.optional(v.array(v.string())),
  swaps: v.optional(v.array(finite)),
  matchStartTime: number,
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
    return checkRecord(decodeJson(readBounded(path)));
  } catch (error) {
    return describeError(error);
  }
}

/**
 * Whether a clean copy is whole and has as many kills and scores as the full one, told without parsing it. It has no
 * player's text, so `},{` is what parts the items of its lists. False if in doubt.
 */
export function isAsLongAs(path: string, full: MatchRecord): boolean {
  const text = orNothing(() => unpack(readBounded(path)).toString('latin1')) ?? '';
  let gaps = 0;
  for (let at = text.indexOf('},{'); at >= 0; at = text.indexOf('},{', at + 3)) gaps++;
  const expected = Math.max(0, full.killData.length - 1) + Math.max(0, (full.scores?.length ?? 0) - 1);
  return gaps > 0 && gaps === expected && text.endsWith('}');
}

function readBounded(path: string): Buffer {
  const file = statSync(path);
  if (!file.isFile()) throw new UserError('not a regular file');
  if (file.size > LARGEST_RECORD) throw new UserError(TOO_LARGE);
  return readFileSync(path);
}

function unpack<Bytes extends Uint8Array>(bytes: Bytes): Bytes | Buffer {
  return isGzipped(bytes) ? gunzipSync(bytes, { maxOutputLength: LARGEST_RECORD, chunkSize: USUAL_RECORD }) : bytes;
}

/** Goes by the bytes and not the name, because a bucket's `match.json` is gzipped. */
export function isGzipped(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

export function decodeJson(bytes: Uint8Array): unknown {
  if (bytes.length === 0) throw new UserError('empty');
  try {
    return JSON.parse(UTF_8.decode(unpack(bytes)));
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
  const plain = Array.isArray(data.killData) && data.killData.every(isPlainKill) ? data.killData : undefined;
  const result = v.safeParse(schema, plain ? { ...data, killData: [] } : data, { abortEarly: true });
  if (!result.success) {
    const [issue] = result.issues;
    const expected = issue.type === 'custom' ? issue.message : `of type ${issue.expected}`;
    const found = typeof issue.input === 'string' ? quote(issue.input) : issue.received;
    const fault = issue.input === undefined ? 'is missing' : `should be ${expected}, not ${found}`;
    throw new UserError(`not a match record: ${v.getDotPath(issue)} ${fault}`);
  }
  const { matchStartTime, ...record } = result.output;
  if (plain) record.killData = plain;
  // A match as the game printed it still counts from the server's start.
  if (matchStartTime) {
    for (const each of record.killData) {
      if (each.killTime !== undefined) each.killTime -= matchStartTime;
      if (each.roundStartTime !== undefined) each.roundStartTime -= matchStartTime;
    }
  }
  return record;
}
