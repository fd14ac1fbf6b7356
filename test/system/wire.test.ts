import { GameDig } from 'gamedig';
import { expect, test } from 'vitest';
import { joinDdnet } from '../support/ddnet.ts';
import { until } from '../support/harness.ts';
import { oob, QUERIES } from '../wire/packets.mjs';
import { startReal } from '../wire/real-games.ts';
import { askAt, freeze, gameOf, hold, udp } from '../wire/support.ts';

async function repliesTo(queries, port) {
  const [browser, replies] = [await udp({ host: '127.0.0.3' }), []];
  for (const query of queries) replies.push((await browser.request(query, port)).toString('latin1'));
  return replies;
}

test('DDNet is replayed byte for byte, and its client gets into a held port and a frozen game', async () => {
  const [game, port] = [gameOf('ddnet'), 21400];
  const first = await startReal('ddnet', port);
  const { sample: samples } = await until(async () => [await askAt('ddnet', port)].find(({ sample }) => sample?.dtsf));
  const live = await repliesTo(QUERIES.ddnet, port);
  await first.stop();

  const held = await hold(game, port, { samples });
  expect(await repliesTo(QUERIES.ddnet, port)).toEqual(live);
  const joining = joinDdnet(port, 'Wren');
  await until(() => held.knocks > 0);
  await held.release();
  const second = await startReal('ddnet', port);
  const player = await joining;
  await until(async () => (await askAt('ddnet', port)).humans === 1);
  await player.leave();
  await until(async () => (await askAt('ddnet', port)).humans === 0);

  const frozen = freeze(second.pid, game, port, { samples });
  expect(await repliesTo(QUERIES.ddnet, port)).toEqual(live);
  expect(frozen.knocks).toBe(0);
  const again = joinDdnet(port, 'Finch');
  await until(() => frozen.knocks === 1);
  frozen.thaw();
  expect(await (await again).stillPlaying()).toBe(true);
});

test('OpenArena is found on the next port, its bots are no humans, and it is replayed byte for byte', async () => {
  await udp({ port: 21410 });
  const server = await startReal('quake3', 21410);
  expect(server.endpoint).toEqual({ host: '127.0.0.1', port: 21411 });
  expect(await askAt('gamedig:openarena', 21411)).toEqual({ humans: 0 });
  const { sample: samples, ...count } = await until(async () =>
    [await askAt('quake3', 21411)].find(({ sample }) => sample),
  );
  expect(count).toEqual({ humans: 0 });
  const queries = [...QUERIES.quake3, oob('getstatus -17')];
  // The bots' scores move on.
  const settings = async () => (await repliesTo(queries, 21411)).map((reply) => reply.replace(/\n-?\d+ /g, '\n'));
  const live = await settings();
  await server.stop();

  const held = await hold(gameOf('quake3'), 21411, { samples });
  expect(await settings()).toEqual(live);
  const seen = await GameDig.query({ type: 'openarena', host: '127.0.0.1', port: 21411, givenPortOnly: true });
  expect(seen).toMatchObject({
    name: 'Owls',
    map: 'oa_dm1',
    players: [],
    bots: [{ name: 'Sarge' }, { name: 'Grism' }],
  });
  expect(held.knocks).toBe(0);
});

test('Minetest shows that it lives, and is left with no peer', async () => {
  const server = await startReal('minetest', 21420);
  expect(await askAt('minetest', 21420)).toEqual({ humans: null });
  await server.prints(/deletingPeer\(\).*timeout=0/);
  expect(server.log()).not.toMatch(/joins game|leaves game|times out/);
});
