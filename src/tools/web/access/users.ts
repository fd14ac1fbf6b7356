import { createHash, randomBytes } from 'node:crypto';
import { closeSync, constants, openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import * as v from 'valibot';
import { makeDirectory } from '../../../base/directories.ts';
import { describeError, errorCode, orNothing, UserError } from '../../../base/errors.ts';
import { readSmallFile, replaceFile, replaceJsonFile, type Writing } from '../../../base/files.ts';
import { DAY } from '../../../base/text/duration.ts';
import { MB } from '../../../base/text/size.ts';
import { tryLock } from '../../../io/process/libc.ts';
import { asOwnerOf } from '../../../io/process/owner.ts';
import { WEB_GROUP } from '../../deploy/systemd/layout.ts';
import { tool } from '../../deploy/systemd/systemctl.ts';
import type { AccessPlace } from './place.ts';
import { ROLES } from './roles.ts';

/** How long a browser stays signed in. */
export const SESSION = 90 * DAY;

const grant = v.object({
  kind: v.picklist(['link', 'token']),
  hash: v.pipe(v.string(), v.regex(/^[\da-f]{64}$/)),
  expires: v.nullable(v.number()),
});
const user = v.object({
  name: v.string(),
  role: v.picklist(ROLES),
  rings: v.nullable(v.array(v.string())),
  grants: v.array(grant),
});
const schema = v.object({ version: v.literal(1), users: v.array(user) });

export type Grant = v.InferOutput<typeof grant>;
export type User = v.InferOutput<typeof user>;

/** In hexadecimal, so that no chat program takes a part of it for markup. */
export const newSecret = (): string => randomBytes(24).toString('hex');
/** A secret is random and long, so a quick hash with no salt is enough. */
export const hashOf = (secret: string): string => createHash('sha256').update(secret).digest('hex');
export const isNamed =
  (given: string) =>
  ({ name }: User): boolean =>
    name.toLowerCase() === given.trim().normalize().toLowerCase();
export const hasExpired = ({ expires }: Pick<Grant, 'expires'>, now: number): boolean =>
  expires !== null && expires <= now;

/** Undefined if nobody has ever been invited. */
export function readUsers({ users: path }: AccessPlace): User[] | undefined {
  let file: ReturnType<typeof readSmallFile>;
  try {
    file = readSmallFile(path, MB);
  } catch (error) {
    throw new UserError(`${path} cannot be read: ${describeError(error)}`);
  }
  if (!file) return undefined;
  const { success, output } = v.safeParse(
    schema,
    orNothing(() => JSON.parse(file.text)),
  );
  if (success) return output.users;
  throw new UserError(`${path} is damaged, so nobody can sign in; remove it, and invite everyone again`);
}

export function needRoot({ socket }: AccessPlace): void {
  if (socket && process.geteuid?.() !== 0)
    throw new UserError('under systemd only root knows who is invited; run this command with sudo');
}

/** One change at a time, so that an invitation cannot undo a revocation. */
export async function changeUsers(place: AccessPlace, change: (users: User[]) => User[]): Promise<void> {
  needRoot(place);
  const home = dirname(place.users);
  const how = writingOf(place);
  const lock = asOwnerOf(home, () => {
    makeDirectory(home, 0o700);
    return openSync(join(home, '.users.lock'), constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW, 0o600);
  });
  try {
    while (!tryLock(lock)) await setTimeout(20);
    const before = readUsers(place) ?? [];
    const users = change(before).map((each) => ({
      ...each,
      grants: each.grants.filter((one) => !hasExpired(one, Date.now() - SESSION)),
    }));
    asOwnerOf(home, () => {
      // A full disk must not keep anyone from being revoked, and a shorter list fits in the old one's room.
      if (users.length < before.length) replaceJsonFile(place.users, { version: 1, users }, how);
      else replaceFile(place.users, JSON.stringify({ version: 1, users }), how);
    });
  } catch (error) {
    throw errorCode(error) ? new UserError(`${place.users} cannot be written: ${describeError(error)}`) : error;
  } finally {
    closeSync(lock);
  }
}

/** Under systemd it is root's, and only the group that `serve` runs in can read it. */
function writingOf({ socket }: AccessPlace): Writing {
  if (!socket) return { mode: 0o600, durable: true };
  const gid = orNothing(() => tool('getent', 'group', WEB_GROUP))?.split(':')[2];
  if (gid === undefined)
    throw new UserError('the dashboard is not installed; add [web] to the config, and run "sudo lobbyring install"');
  return { mode: 0o640, owner: { uid: 0, gid: Number(gid) }, durable: true };
}
