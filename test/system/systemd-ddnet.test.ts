// The README's way from `init ddnet` to `install`, with a real server and client under real systemd in the guest.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { gameFiles, installGames, joinInGuest } from '../guest/games.ts';
import { bootGuest } from '../guest/guest.ts';
import { ringIn, showJournalOnFailure } from './host.ts';

let guest;
beforeAll(async () => {
  guest = await bootGuest({ files: gameFiles('ddnet') });
});
afterAll(() => guest?.stop());

test('the config that init writes for DDNet plays in the sandbox, and keeps its ranks', async () => {
  showJournalOnFailure(guest);
  await installGames(guest);
  await guest.sh('mkdir -p /home/operator/ring');
  const ring = ringIn(guest, '/home/operator/ring');
  await ring.command('init ddnet');
  expect(await ring.command('install')).not.toContain('cannot write');
  const { pid } = (await ring.settles({ 1: 'idle' }))[1];

  await joinInGuest(guest, 'Alice', 8303);
  expect((await ring.settles({ 1: 'occupied' }))[1].pid).toBe(pid);
  expect((await guest.run(`test -s ${ring.state}/game/ddnet-server.sqlite`)).code).toBe(0);
});
