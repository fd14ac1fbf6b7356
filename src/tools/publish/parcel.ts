import { readFile, stat } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../../base/errors.ts';
import { MB } from '../../base/text/size.ts';
import type { MatchRecord } from '../../core/facts/record.ts';
import { type Attribute, attributeFor } from '../../io/records/attribute.ts';
import { cleanRecord } from '../../io/records/clean.ts';
import type { ArchiveName } from '../../io/records/names.ts';
import { lobbyInMatchId, storedAttribute } from '../matches/origin.ts';
import { checkRecord, decodeJson, isGzipped, LARGEST_RECORD, tryRecord } from '../matches/read.ts';

const LARGEST_LOG = 512 * MB;

/** A file, checked and ready to send. The bytes that were checked are the bytes that go. */
export interface Parcel {
  name: ArchiveName;
  lobby: string;
  attribute: Attribute;
  body: Buffer;
  /** Undefined for a log. */
  record: MatchRecord | undefined;
}

/** `session` is the lobby's name for a file that does not say. Throws a UserError for a file that must not go. */
export async function pack(path: string, name: ArchiveName, session: string | undefined): Promise<Parcel> {
  const file = await stat(path);
  const limit = name.kind === 'log' ? LARGEST_LOG : LARGEST_RECORD;
  if (!file.isFile()) throw new UserError('not a regular file');
  if (file.size > limit) throw new UserError(`larger than the limit of ${limit / MB} MiB`);
  const stored = storedAttribute(path);
  const body = await readFile(path);
  if (body.length > 0 && !isGzipped(body)) throw new UserError('not gzipped, despite its name');
  const record = name.kind === 'log' ? undefined : checked(body, name);
  const lobby = stored?.metadata.lobby || (record && lobbyOfRecord(path, record)) || session;
  if (!lobby) throw new UserError("it does not say which lobby it is from; give the lobby's name with --session");
  const standard = attributeFor(name.kind, lobby);
  const attribute = { ...standard, ...stored, metadata: { ...standard.metadata, ...stored?.metadata } };
  return { name, lobby: attribute.metadata.lobby || lobby, attribute, body, record };
}

function checked(body: Buffer, { kind }: ArchiveName): MatchRecord {
  const data = decodeJson(body);
  const record = checkRecord(data);
  if (kind === 'clean' && !sameJson(data, cleanRecord(record))) {
    throw new UserError('it holds names, ids or other fields that a clean record may not');
  }
  return record;
}

/** Equal as JSON, in which key order, undefined and the sign of zero do not count. */
export function sameJson(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));
}

/** A clean copy has no match id, so it asks the full one beside it. */
function lobbyOfRecord(path: string, record: MatchRecord): string | undefined {
  const twin = path.replace(/-clean\.json\.gz$/, '-match.json.gz');
  const full = twin === path ? record : tryRecord(twin);
  return storedAttribute(twin)?.metadata.lobby || (typeof full === 'string' ? undefined : lobbyInMatchId(full));
}
