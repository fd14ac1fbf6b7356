import { closeSync, fsyncSync, openSync, readdirSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { makeDirectory, syncDirectory } from '../../../base/directories.ts';
import { errorCode, unlessMissing } from '../../../base/errors.ts';
import { readStored } from '../../../base/files.ts';
import { asOwnerOf } from '../../../io/process/owner.ts';
import type { AccessPlace } from './place.ts';
import { type Grant, hashOf, newSecret, SESSION, type User } from './users.ts';

// A link that has been used has a file, named by its hash, which holds the hash of the session that it began.
// A cookie needs both secrets. So whoever could write here could still not make one.

const schema = v.object({ hash: v.string(), expires: v.number() });

const folderOf = ({ dir }: AccessPlace): string => join(dir, 'sessions');
export const sessionFile = (place: AccessPlace, link: Grant): string => join(folderOf(place), link.hash);

/** Gives the session's secret, or undefined if the link has been used. */
export function beginSession(place: AccessPlace, link: Grant, now: number): string | undefined {
  const [path, secret] = [sessionFile(place, link), newSecret()];
  return asOwnerOf(path, () => {
    makeDirectory(dirname(path), 0o770);
    let fd: number;
    try {
      fd = openSync(path, 'wx', 0o660);
    } catch (error) {
      if (errorCode(error) === 'EEXIST') return undefined;
      throw error;
    }
    try {
      writeFileSync(fd, JSON.stringify({ hash: hashOf(secret), expires: now + SESSION }));
      fsyncSync(fd);
      syncDirectory(dirname(path));
      return secret;
    } catch (error) {
      rmSync(path);
      throw error;
    } finally {
      closeSync(fd);
    }
  });
}

/** Undefined unless the link has begun one that still lasts. */
export function sessionOf(place: AccessPlace, link: Grant, now: number): v.InferOutput<typeof schema> | undefined {
  const session = readStored(sessionFile(place, link), schema);
  return session && now < session.expires ? session : undefined;
}

/** Its file stays, so that the link stays used. */
export function endSession(place: AccessPlace, link: Grant): void {
  unlessMissing(() => truncateSync(sessionFile(place, link)));
}

/** Removes the files of links that are no longer listed. */
export function forgetSessions(place: AccessPlace, users: readonly User[]): void {
  const listed = new Set(users.flatMap(({ grants }) => grants.map(({ hash }) => hash)));
  const folder = folderOf(place);
  asOwnerOf(folder, () => {
    for (const name of readdirSync(folder)) if (!listed.has(name)) rmSync(join(folder, name), { force: true });
  });
}
