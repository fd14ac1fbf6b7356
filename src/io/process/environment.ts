import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

/** What S3 clients, restic and its stores, and webhooks take their addresses and keys from. */
const CREDENTIALS = [
  /^(?:AWS|SNAPGS_SYNC|MINIO|MC_HOST|RESTIC|RCLONE|B2|AZURE)_/,
  /^GOOGLE_(?:APPLICATION_CREDENTIALS|ACCESS_TOKEN)$/,
  /^(?:OS_(?:PASSWORD|AUTH_TOKEN|APPLICATION_CREDENTIAL_SECRET)|ST_KEY)$/,
  /^(?:SSH_AUTH_SOCK|CREDENTIALS_DIRECTORY)$/,
  /WEBHOOK/i,
];

/** This process's variables, less the credentials of `sync`, webhooks and backups. Add the config's `env` after them. */
export function withoutCredentials(): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !CREDENTIALS.some((kind) => kind.test(name))),
  );
}

/** lobbyring's part of this user's cache. As XDG has it, a variable that holds a relative path does not count. */
export function cacheDirectory(): string {
  const base = process.env.XDG_CACHE_HOME;
  return join(base && isAbsolute(base) ? base : join(homedir(), '.cache'), 'lobbyring');
}
