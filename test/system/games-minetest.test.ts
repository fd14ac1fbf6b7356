import { expect, test } from 'vitest';
import { launch, scratch, until } from '../support/harness.ts';
import { MINETEST_CLIENT } from '../wire/real-games.ts';
import { starterLobby } from './starter.ts';

test('a real client is counted, and "down" waits for it to leave', async () => {
  const lobby = await starterLobby('minetest', 21120);
  const supervisor = lobby.supervise();
  await lobby.idle();
  const home = scratch({ 'client.conf': MINETEST_CLIENT });
  const args = ['--config', 'client.conf', '--go', '--address', '127.0.0.1', '--port', '21120', '--name', 'CHAT'];
  const client = launch('minetest', args, { cwd: home, env: { HOME: home } });
  await lobby.players(1);
  lobby.order('down');
  await until(() => lobby.waits().includes('down waits'));
  expect(lobby.stat('status').drift).toEqual([]);
  client.child.kill('SIGTERM');
  expect(await supervisor.exit).toBe(4);
  expect(await lobby.log()).toMatch(/CHAT leaves game.*Server: Shutting down/s);
});
