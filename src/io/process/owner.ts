import { lstatSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { orNothing } from '../../base/errors.ts';
import { libc } from './libc.ts';

const CAPABILITY_VERSION_3 = 0x20080522;
const CAP_DAC_READ_SEARCH = 1 << 2;

/** Of the path itself, even if it is a link, or else of the nearest above it that exists. */
function statNearest(path: string): Stats {
  return orNothing(() => lstatSync(path)) ?? statNearest(dirname(path));
}

/**
 * Under sudo, runs synchronous file operations with the write rights of whoever owns `path`, or its nearest parent. What
 * they make then belongs to that account, and a link that a game has planted cannot lead root to write elsewhere.
 */
export function asOwnerOf<T>(path: string, action: () => T): T {
  if (process.geteuid?.() !== 0) return action();
  const { uid, gid } = statNearest(path);
  if (uid === 0) return action();
  const setUser = libc.func('int setfsuid(uint32_t)');
  const setGroup = libc.func('int setfsgid(uint32_t)');
  const group: number = setGroup(gid);
  const user: number = setUser(uid);
  try {
    keepReading();
    return action();
  } finally {
    setUser(user);
    setGroup(group);
  }
}

/** The owner may be unable to pass through the directories above, such as an operator's home. */
function keepReading(): void {
  const header = Uint32Array.of(CAPABILITY_VERSION_3, 0);
  // Effective, permitted and inheritable, for the low and then the high 32 capabilities.
  const sets = new Uint32Array(6);
  if (libc.func('int capget(void *, void *)')(header, sets) < 0) return;
  const [effective = 0, permitted = 0] = sets;
  sets[0] = effective | (permitted & CAP_DAC_READ_SEARCH);
  libc.func('int capset(void *, void *)')(header, sets);
}

/** Under sudo, whom to run a program for a lobby as: root's files in a world would be ones that the game cannot save. */
export function ownerOf({ specdir }: { specdir: string }): { uid?: number; gid?: number } {
  const { uid, gid } = statNearest(dirname(specdir));
  return process.geteuid?.() === 0 && uid !== 0 ? { uid, gid } : {};
}
