import { expect, test } from 'vitest';
import { until } from '../support/harness.ts';
import { joinMinetest } from '../support/minetest.ts';
import { starterLobby } from './starter.ts';

// A client that is asked to end does not always get its goodbye to the server, which then times it out.
test.each([
  ['SIGTERM', /CHAT (leaves game|times out).*Server: Shutting down/s],
  ['SIGKILL', /CHAT times out.*Server: Shutting down/s],
])('a real client is counted, and "down" waits until it is gone after %s', async (signal, ending) => {
  const lobby = await starterLobby('minetest', 21120);
  const supervisor = lobby.supervise();
  await lobby.idle();
  const client = joinMinetest(21120, 'CHAT');
  await lobby.players(1);
  lobby.order('down');
  await until(() => lobby.waits().includes('down waits'));
  expect(lobby.stat('status').drift).toEqual([]);
  client.child.kill(signal);
  expect(await supervisor.exit).toBe(4);
  expect(await lobby.log()).toMatch(ending);
});
