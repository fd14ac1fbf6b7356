import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdirSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { put, scratch } from '../support/harness.ts';
import { smallDisk } from '../support/small-disk.ts';
import { suffer } from '../world/mishaps.ts';
import { worldRing } from '../world/support.ts';

test.each([true, false])('no kill or full disk costs a world, with [save] %s', async (live) => {
  expect(Object.keys(await suffer(12, 1, live)).length).toBeGreaterThan(0);
});

test('a backup leaves the game its room to save, and says so', async () => {
  const dir = scratch();
  smallDisk(dir, '16m');
  const ring = worldRing({ dir });
  put(join(dir, 'world/a'), randomBytes(4 * 2 ** 20));
  const refused = await ring.command('backup', '1');
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('must stay free for the games to save')]);
  expect([readdirSync(join(dir, 'backups/1')), statfsSync(dir).bavail > 2800]).toEqual([[], true]);
  expect((await ring.command('status')).stdout).toContain('its last backup failed');
  expect((await ring.command('maintain', '1', '--', 'true')).stderr).toContain('could not be backed up first');
  expect((await ring.command('maintain', '1', '--no-backup', '--', 'true')).code).toBe(0);
});

test('a file system that gives no size, as some network ones do, takes backups and restores', async () => {
  const dir = scratch();
  smallDisk(dir, '1m', 'ramfs');
  expect(statfsSync(dir).blocks).toBe(0);
  for (const name of ['a', 'b']) put(join(dir, 'world', name), '1\n');
  const ring = worldRing({ dir });
  expect(await ring.command('backup')).toMatchObject({ code: 0, stderr: '' });
  put(join(dir, 'world/a'), '2\n');
  expect((await ring.command('restore', '--yes')).code).toBe(0);
  expect(ring.onDisk()).toBe('1,1');
});

test("under sudo a backup and a restore are the owner's, even below a home that the owner cannot enter", async () => {
  const dir = join(
    scratch({ 'ring/world/a': '1\n', 'ring/world/b': '1\n', 'ring/state/1/spec/up': '', 'secret/key': 'x' }),
    'ring',
  );
  const ring = worldRing({ dir });
  execFileSync('chown', ['-R', '54321:54321', dir]);
  expect(await ring.command('backup', '1')).toMatchObject({ code: 0, stderr: '' });
  put(join(dir, 'world/a'), '2\n');
  expect((await ring.command('restore', '1', '--yes')).code).toBe(0);
  expect([ring.onDisk(), `${spawnSync('find', [dir, '!', '-uid', '54321']).stdout}`]).toEqual(['1,1', '']);

  execFileSync('sh', ['-c', 'rm -r world; ln -s ../secret world'], { cwd: dir });
  for (const args of [
    ['backup', '1'],
    ['restore', '1', '--yes'],
  ]) {
    expect((await ring.command(...args)).stderr).toContain("does not belong to the games' account");
  }
});
