import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { orNothing } from '../../base/errors.ts';
import { objectKey } from '../../io/records/keys.ts';
import { opening } from '../matches/origin.ts';
import { checkRecord, decodeJson } from '../matches/read.ts';
import { statusOf } from './failure.ts';
import { type Parcel, sameJson } from './parcel.ts';
import type { Store } from './store.ts';

/**
 * Puts a file in its bucket, once. It looks first: an earlier upload may have arrived though its reply did not, and
 * a lobby of the same name on another host may have taken the key. `own` is the key of this file's earlier version.
 */
export async function deliver(store: Store, parcel: Parcel, own?: string): Promise<{ key: string; sent: boolean }> {
  let key = own ?? objectKey(parcel.lobby, parcel.name);
  let found = compare(parcel, await peek(store, key));
  if (found === 'another' && own === undefined) {
    const variant = createHash('sha256').update(parcel.record ? opening(parcel.record) : parcel.body);
    key = objectKey(parcel.lobby, parcel.name, variant.digest('hex').slice(0, 8));
    found = compare(parcel, await peek(store, key));
  }
  if (found === 'enough') return { key, sent: false };
  // Without no-transform, Cloudflare R2 and Google Cloud Storage unzip an object as it is downloaded.
  await store.put(key, parcel.body, parcel.attribute, `max-age=${parcel.record ? 300 : 86400}, no-transform`);
  return { key, sent: true };
}

async function peek(store: Store, key: string): Promise<Buffer | undefined> {
  try {
    const body = await store.get(key);
    return body && (await buffer(body));
  } catch (error) {
    // Credentials may be allowed to write and not to read. If they are simply wrong, the write says so.
    if (statusOf(error) === 403) return undefined;
    throw error;
  }
}

function compare({ body, record }: Parcel, stored: Buffer | undefined): 'less' | 'enough' | 'another' {
  if (stored === undefined) return 'less';
  if (stored.equals(body)) return 'enough';
  const theirs = record && orNothing(() => checkRecord(decodeJson(stored)));
  if (!record || !theirs || opening(theirs) !== opening(record)) return 'another';
  const more = theirs.killData.length - record.killData.length;
  return more > 0 || (more === 0 && record.partial && !theirs.partial) || sameJson(theirs, record) ? 'enough' : 'less';
}
