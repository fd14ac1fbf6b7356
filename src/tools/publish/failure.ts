import { setTimeout } from 'node:timers/promises';
import { describeError, errorCode } from '../../base/errors.ts';
import { SECOND } from '../../base/text/duration.ts';
import type { Bucket } from '../../setup/config/sync.ts';
import { endpointOf } from './store.ts';

const KEYS = 'check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the AWS profile or role in use';
const REGION = 'the region is wrong; set region in [sync], or the SNAPGS_SYNC_*REGION variable';

/** Faults that another try will not mend, by the name that S3 or the SDK gives them. */
const LASTING: Record<string, string> = {
  CredentialsProviderError:
    'no credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or use an AWS profile or an instance role',
  InvalidAccessKeyId: `wrong credentials: the store does not know the access key; ${KEYS}`,
  SignatureDoesNotMatch: `wrong credentials: the secret key does not fit the access key; ${KEYS}`,
  ExpiredToken: 'the credentials have expired; renew them',
  AccessDenied:
    'access denied; the credentials need s3:PutObject to publish, and s3:ListBucket and s3:GetObject to pull',
  NoSuchBucket: 'no such bucket; create it, or correct its name',
  AuthorizationHeaderMalformed: REGION,
  PermanentRedirect: REGION,
  InvalidRegion: REGION,
  RequestTimeTooSkewed: "this host's clock is too far from the store's; set the time",
};

/** Refusals of one object, which say nothing about the next. */
const OF_ONE_OBJECT = /^(KeyTooLong|MetadataTooLarge|EntityTooLarge|InvalidObjectState|XMinio\w*Object)/;

export function statusOf(error: unknown): number | undefined {
  return (error as { $metadata?: { httpStatusCode?: number } } | undefined)?.$metadata?.httpStatusCode;
}

export const isDiskFull = (error: unknown): boolean => /^E(NOSPC|DQUOT)$/.test(errorCode(error) ?? '');

export function concernsOneObject(error: unknown): boolean {
  return error instanceof Error && OF_ONE_OBJECT.test(error.name);
}

function lastingReason(error: Error): string | undefined {
  if (error.message === 'Region is missing') return REGION.replace('the region is wrong', 'no region is set');
  return Object.hasOwn(LASTING, error.name) ? LASTING[error.name] : undefined;
}

/** One line. It has no request id, time or count, so that the same fault reads the same each time. */
export function describeFailure(bucket: Bucket, error: unknown): string {
  const endpoint = endpointOf(bucket);
  const place = `bucket ${bucket.name}${endpoint ? ` at ${endpoint.replace(/\/\/.*@/, '//')}` : ''}`;
  if (!(error instanceof Error)) return `${place}: ${String(error)}`;
  const lasting = lastingReason(error);
  if (lasting) return `${place}: ${lasting}`;
  if (error.name === 'AbortError') return `${place}: stopped before all was sent`;
  if ('path' in error) return `${error.path}: ${describeError(error)}`;
  if (isDiskFull(error)) return `this host's disk: ${describeError(error)}`;
  const status = statusOf(error);
  if (status === undefined) {
    const cause = error instanceof AggregateError ? error.errors[0] : error;
    const silent = error.name === 'TimeoutError' && errorCode(error) === undefined;
    return `${place}: cannot reach it: ${silent ? 'no answer in time' : describeError(cause).split('\n')[0]}`;
  }
  const known = /^(Unknown|\w*Error$)/.test(error.name) && error.name !== 'InternalError' ? undefined : error.name;
  return `${place}: it answered HTTP ${status} ${known ? `${known}: ${error.message.split('\n')[0]}` : 'with no S3 reply; check the endpoint'}`;
}

function mayPass(error: unknown): boolean {
  if (!(error instanceof Error) || error.name === 'AbortError' || lastingReason(error)) return false;
  const status = statusOf(error);
  // An error with a path is this host's own file system's.
  if (status === undefined) return !('path' in error) && !isDiskFull(error);
  return status >= 500 || status === 429 || /^(RequestTimeout|IncompleteBody|BadDigest)$/.test(error.name);
}

/** Tries again after 1, 2, 4... seconds while the fault is one that may pass. */
export async function retrying<T>(
  retries: number,
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (attempt >= retries || !mayPass(error)) throw error;
      await setTimeout(2 ** attempt * SECOND, undefined, { signal }).catch(() => Promise.reject(error));
    }
  }
}
