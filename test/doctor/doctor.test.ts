import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadRing } from '../../src/config/ring.ts';
import { repairRing } from '../../src/control/links.ts';
import { put, until } from '../support/harness.ts';
import { leaves, puppetRing } from '../support/puppet.ts';

const WHOLE = '[1* stopped] -> [2 stopped] -> [3 stopped] -> [4 stopped] -> back to 1';

function link(state, from, to) {
  rmSync(join(state, `${from}/spec/peer`));
  symlinkSync(`../../${to}/stat`, join(state, `${from}/spec/peer`));
}

test.each([
  ['spec/peer is missing', (state) => rmSync(join(state, '2/spec/peer'))],
  ['spec/peer dangles at ../../9/stat', (state) => link(state, 2, 9)],
  ['spec/peer leads to ../../4/stat; it should lead to ../../1/stat', (state) => link(state, 2, 4)],
  ['split into (1, 2) and (3, 4)', (state) => [link(state, 1, 2), link(state, 3, 4)]],
  ['flag/up is missing', (state) => rmSync(join(state, '1/flag/up'))],
  ['has flag/up, which only lobby 1 should have', (state) => put(join(state, '3/flag/up'), '')],
  ['has stale stat files, which no supervisor keeps: full', (state) => put(join(state, '2/stat/full'), '""')],
])('"%s" is found, and --fix mends it', async (message, damage) => {
  const ring = puppetRing(4);
  repairRing(loadRing(join(ring.dir, 'lobbyring.toml')));
  damage(join(ring.dir, 'state'));
  expect(await ring.command('doctor')).toMatchObject({ code: 1, stdout: expect.stringContaining(message) });
  expect(await ring.command('doctor', '--fix')).toMatchObject({ code: 0, stdout: expect.stringContaining(WHOLE) });
});

test('log drift is named with its line, and cannot be fixed', async () => {
  const ring = puppetRing(1);
  ring.up();
  const [lobby] = ring.lobbies;
  await lobby.idle();
  expect((await ring.command('doctor')).code).toBe(0);
  lobby.say(leaves('1001\x1b[2J'));
  await until(() => lobby.stat('status').drift.length > 0);
  const { code, stdout } = await ring.command('doctor', '--fix');
  expect(code).toBe(1);
  expect(stdout).toMatch(/log drift: a player left who was never seen to join \(once\)\n.*player: 1001\\u001b\[2J/);
});
