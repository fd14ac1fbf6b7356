import * as v from 'valibot';
import { UserError } from '../../base/errors.ts';
import { check, parsed, table } from '../../base/input/toml.ts';
import { quote } from '../../base/text/terminal.ts';
import { type Sections, section } from './ring.ts';

const PREFIX = 'SNAPGS_SYNC_';
const KINDS = ['match', 'clean', 'log'] as const;

export interface Bucket {
  name: string;
  /** Undefined leaves it to the AWS SDK's own settings, as does an undefined endpoint. */
  region: string | undefined;
  endpoint: string | undefined;
}

export interface SyncConfig {
  /** Files of a kind with no bucket stay on this host. */
  buckets: Partial<Record<(typeof KINDS)[number], Bucket>>;
  region: string | undefined;
  endpoint: string | undefined;
  /** SNAPGS_SYNC_* variables that mean nothing here. */
  ignored: string[];
}

export function parseBucketName(text: string): string {
  const name = text.trim().replace(/^s3:\/\/|\/$/g, '');
  if (/^[a-z0-9][\w.-]{1,254}$/i.test(name)) return name;
  throw new UserError(`${quote(text)} is not a bucket's name; write it like "league-matches", with no path`);
}

export function parseRegion(text: string): string {
  if (/^[a-z0-9][a-z0-9-]*$/i.test(text.trim())) return text.trim();
  throw new UserError(`${quote(text)} is not a region; write it like "eu-central-1"`);
}

function parseEndpoint(text: string): string {
  const url = URL.parse(text);
  if (text.includes('@'))
    throw new UserError('should hold no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY');
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url.href.replace(/\/$/, '');
  throw new UserError(`${quote(text)} is not a URL; write it like "https://s3.example.org:9000"`);
}

const bucket = v.optional(parsed(parseBucketName));
const region = v.optional(parsed(parseRegion));
const entries = {
  matchbucket: bucket,
  cleanbucket: bucket,
  logbucket: bucket,
  region,
  matchregion: region,
  cleanregion: region,
  logregion: region,
  endpoint: v.optional(parsed(parseEndpoint)),
};

/** The `[sync]` table, if there is a ring, under the SNAPGS_SYNC_* variables. */
export function loadSync(ring?: Sections, env: NodeJS.ProcessEnv = process.env): SyncConfig {
  const settings = { ...(ring && section(ring, 'sync', table(entries))) };
  const ignored = Object.keys(env).filter((name) => name.startsWith(PREFIX) && env[name]);
  for (const key of Object.keys(entries) as (keyof typeof entries)[]) {
    const name = PREFIX + key.toUpperCase();
    if (!ignored.includes(name)) continue;
    ignored.splice(ignored.indexOf(name), 1);
    settings[key] = check('environment', v.record(v.string(), entries[key]), { [name]: env[name] })[name];
  }
  const { endpoint } = settings;
  const buckets: SyncConfig['buckets'] = {};
  for (const kind of KINDS) {
    const name = settings[`${kind}bucket`];
    if (name === undefined) continue;
    if (kind !== 'clean' && name === settings.cleanbucket) {
      throw new UserError(
        `${kind}bucket and cleanbucket are both "${name}"; the clean bucket is public, so give it one of its own`,
      );
    }
    buckets[kind] = { name, region: settings[`${kind}region`] ?? settings.region, endpoint };
  }
  return { buckets, region: settings.region, endpoint, ignored };
}

/** One ring's public bucket must not take another's names and ids. */
export function checkBucketsApart(rings: readonly { name: string; sync: SyncConfig }[]): void {
  for (const { name, sync } of rings) {
    const { clean } = sync.buckets;
    for (const kind of ['match', 'log'] as const) {
      const isClean = (bucket?: Bucket) => clean && bucket?.name === clean.name && bucket.endpoint === clean.endpoint;
      const other = rings.find((ring) => isClean(ring.sync.buckets[kind]));
      if (!other) continue;
      throw new UserError(
        `${other.name}'s ${kind}bucket and ${name}'s cleanbucket are both "${clean?.name}"; the clean bucket is public, so give it one of its own`,
      );
    }
  }
}

export function hasBuckets({ buckets }: SyncConfig): boolean {
  return Object.keys(buckets).length > 0;
}
