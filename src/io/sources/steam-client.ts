import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { makeDirectory } from '../../base/directories.ts';
import { orNothing } from '../../base/errors.ts';
import { ownDirOf } from './note.ts';

export const CLIENTS = [32, 64] as const;

export const clientIn = (dir: string, bits: number): string => join(dir, `sdk${bits}/steamclient.so`);

/** A Steam server looks for this library in its home, which changes with the account that runs it. */
export function linkSteamClient(workdir: string, home: string | undefined): void {
  if (!home) return;
  for (const bits of CLIENTS) {
    const [ours, link] = [clientIn(ownDirOf(workdir), bits), clientIn(join(home, '.steam'), bits)];
    if (existsSync(link) || !existsSync(ours)) continue;
    orNothing(() => {
      makeDirectory(dirname(link));
      rmSync(link, { force: true });
      symlinkSync(ours, link);
    });
  }
}
