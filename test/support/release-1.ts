import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './harness.ts';

const COMMIT = '8a289d8';

/** The directory of a built lobbyring 1.0: the one that LOBBYRING_RELEASE_1 names, or one made once from git history. */
export function release1() {
  if (process.env.LOBBYRING_RELEASE_1) return process.env.LOBBYRING_RELEASE_1;
  const dir = join(process.env.LOBBYRING_TOOLS ?? '', 'release-1');
  if (existsSync(join(dir, 'node_modules/koffi'))) return dir;
  const staged = `${dir}.${process.pid}`;
  mkdirSync(staged, { recursive: true });
  const input = execFileSync('git', ['archive', COMMIT], { cwd: ROOT, maxBuffer: 1024 ** 3 });
  execFileSync('tar', ['x'], { cwd: staged, input });
  // It needs no package that this release lacks.
  symlinkSync(join(ROOT, 'node_modules'), join(staged, 'node_modules'));
  execFileSync('npm', ['run', '-s', 'build'], { cwd: staged });
  rmSync(dir, { recursive: true, force: true });
  renameSync(staged, dir);
  return dir;
}
