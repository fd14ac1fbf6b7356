import { appendFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../errors.ts';

/** `--debug`'s copy of stdout, byte for byte but for the password. It is set aside at the size limit, as at exit. */
export function appendRaw(dir: string, bytes: Buffer, password: string, limit: number): void {
  const path = join(dir, 'Player.log');
  const secret = Buffer.from(password).toString('latin1');
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) >= limit) finishRaw(dir);
  appendFileSync(path, secret ? Buffer.from(bytes.toString('latin1').replaceAll(secret, '***'), 'latin1') : bytes);
}

export function finishRaw(dir: string): void {
  unlessMissing(() => renameSync(join(dir, 'Player.log'), join(dir, 'Player-prev.log')));
}
