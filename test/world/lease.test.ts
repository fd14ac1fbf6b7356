import { readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { leaseWorld } from '../../src/io/control/ask.ts';
import { read, until } from '../support/harness.ts';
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
