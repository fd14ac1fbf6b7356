import { execFileSync } from 'node:child_process';
import { readdirSync, readlinkSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { leaseWorld } from '../../src/io/control/ask.ts';
import { put, read, until } from '../support/harness.ts';
import { SAVING, worldRing } from './support.ts';

async function savingGame() {
  const ring = worldRing({ profile: SAVING });
  const { pid } = await ring.up();
  const links = () => readdirSync(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`));
  return {
    ring,
    lease: (signal = new AbortController().signal) => leaseWorld(join(ring.lobby.dir, 'stat'), signal, () => {}),
    sockets: () => links().filter((link) => link.startsWith('socket:')).length,
    saves: () => read(ring.lobby.dir, 'log/lobby.log').match(/saved/g).length,
  };
}

test('a backup that was cancelled before it asked keeps no game from saving, and no other backup waiting', async () => {
  const { ring, lease } = await savingGame();
  await expect(lease(AbortSignal.abort())).rejects.toThrow();
  expect(await (await lease()).release()).toBe(true);
  await until(() => ring.saving() === 'on');
});

test('backups that give up as they wait their turn leave no socket open, and the game does not save for them', async () => {
  const { ring, lease, sockets, saves } = await savingGame();
  const first = await lease();
  const before = await until(sockets);
  const cancel = new AbortController();
  const waiting = Promise.allSettled([lease(cancel.signal), lease(cancel.signal)]);
  await until(() => sockets() === before + 2);
  cancel.abort();
  await waiting;
  await until(() => sockets() === before);
  expect(await first.release()).toBe(true);
  expect(await (await lease()).release()).toBe(true);
  await until(() => ring.saving() === 'on' && saves() >= 2);
  expect(saves()).toBe(2);
});

test("a game that is stopped by a signal gets it only when a backup's save is over", async () => {
  const ring = worldRing({ profile: SAVING });
  put(join(ring.dir, 'g.toml'), read(ring.dir, 'g.toml').replace('command = "quit"', 'grace = "5m"'));
  const up = await ring.up();
  // The game reads this in the middle of its save.
  const slow = join(ring.dir, 'slow');
  execFileSync('mkfifo', [slow]);
  const backup = ring.start('backup', '1');
  const gate = await open(slow, 'w');
  rmSync(slow);
  ring.lobby.order('down');
  await until(() => ring.lobby.waits().includes('down waits: the game is saving'));
  expect(up.stderr).not.toContain('SIGTERM');
  await gate.writeFile('0');
  await gate.close();
  await until(() => up.stderr.includes('sent SIGTERM'));
  expect([await backup.exit, ring.inArchive(ring.archives().at(-1))]).toEqual([0, '0,0']);
});
