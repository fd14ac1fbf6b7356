import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { alive, kill, scratch, start, until } from '../support/harness.ts';
import { lobbyAt } from '../support/puppet.ts';
import { realRing } from '../support/real-ring.ts';
import { askAt } from '../wire/support.ts';
import { CLIENTS } from './players.ts';

const ASKS = 'queryinterval = "2s"';

// OpenArena runs with two bots, which must hold nothing.
describe.each([
  [
    'ddnet',
    23000,
    'player has entered|player is ready|entered and joined|client accepted',
    'leave player|client dropped',
  ],
  ['quake3', 23100, 'ClientConnect: 2|ClientBegin: 2|connecting with|Kill: 2', 'ClientDisconnect'],
])('%s', (game, port, joins, leaves) => {
  test('with no join lines, a real client holds off a restart', async () => {
    const {
      lobbies: [one],
      up,
    } = realRing(game, port, ASKS, { without: joins });
    up();
    const pid = await one.idle();
    const leave = one.client();
    // Quake 3 answers an address once a second. A question takes two, and the client shares that address.
    await until(async () => (await askAt(game, port))?.humans === 1, 60_000, 4000);
    expect(one.stat('status')).toMatchObject({ state: 'idle', players: 0 });
    one.order('restart');
    await until(
      () =>
        /restart waits: .*1 player/.test(one.waits()) &&
        one.stat('status').drift.some(({ kind }) => kind === 'query-disagrees'),
    );
    expect(one.pid()).toBe(pid);
    await leave();
    await until(() => !alive(pid));
  });

  test('with no leave lines, the restart comes', async () => {
    const {
      lobbies: [one],
      up,
    } = realRing(game, port + 40, ASKS, { without: leaves });
    const supervisor = up();
    const pid = await one.idle();
    const leave = one.client();
    await one.players(1);
    one.order('restart');
    await until(() => one.waits().includes('restart waits'));
    await leave();
    await until(() => !alive(pid));
    await expect
      .poll(() => supervisor.stderr, { timeout: 60_000 })
      .toContain('the game counts other players than its log does');
  });
});

test.each([
  ['ddnet', 23200],
  ['quake3', 23210],
  ['minetest', 23220],
])('%s under SIGSTOP is respawned', async (game, port) => {
  const {
    lobbies: [one],
    up,
    command,
  } = realRing(game, port, 'hangtimeout = "5s"');
  up();
  const pid = await one.idle();
  await until(() => one.stat('status').query.state === 'answers');
  expect((await command('doctor')).stdout).toMatch(new RegExp(`answers.*${game}|${game}.*answers`));
  kill(-pid, 'SIGSTOP');
  await until(() => one.pid() !== pid && one.stat('status').state === 'idle');
  expect([alive(pid), one.stat('status').drift]).toEqual([false, []]);
});

describe('a profile of three lines runs a ring', () => {
  const profile = (protocol) => `capacity = 1\n[query]\nprotocol = "${protocol}"\n`;
  const QUICK = `${ASKS}\nminuptime = "1s"\nbrake = "1s"`;

  async function growsAndShrinks([one, two], join) {
    await one.idle();
    const leave = join();
    await one.players(1);
    await two.idle();
    await leave();
    await until(() => [one, two].filter((lobby) => lobby.has('up')).length === 1 && !one.has('players'));
    expect([one, two].map((lobby) => lobby.problems())).toEqual(['', '']);
  }

  test.each([
    ['ddnet', 'ddnet', 23300],
    ['quake3', 'gamedig:openarena', 23310],
  ])('of %s by %s', async (game, protocol, port) => {
    const { lobbies, up } = realRing(game, port, QUICK, { count: 2, profile: profile(protocol) });
    up();
    await growsAndShrinks(lobbies, lobbies[0].client);
  });

  test('of BZFlag by tcp', async () => {
    const config = `game = "./game.toml"\ncommand = ["bzfs", "-i", "127.0.0.1", "-p", "{port}"]\nlobbies = 2\nport = 23400\n${QUICK}\n`;
    const cwd = scratch({ 'game.toml': profile('tcp'), 'lobbyring.toml': config });
    start(['up'], { cwd, env: { HOME: cwd } });
    await growsAndShrinks(
      ['1', '2'].map((id) => lobbyAt(join(cwd, 'state', id))),
      () => CLIENTS.bzflag(23400, 'Wren').end,
    );
  });
});
