import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readOrders, writeOrder } from '../../src/io/control/orders.ts';
import { applyChange } from '../../src/run/host/plan.ts';
import { loadRing } from '../../src/setup/config/ring.ts';
import { scratch } from '../support/harness.ts';

const DAY = 86_400_000;

test.each([
  ['no order', undefined],
  ["the operator's own, for later", Date.UTC(2100, 0)],
])('a lobby that is removed before and after the clock is set back, and added again, has %s', (_, own) => {
  const dir = scratch({ 'lobbyring.toml': 'game = "ddnet"\ncommand = ["true"]\n', 'state/1/spec/.keep': '' });
  const [lobby] = loadRing(join(dir, 'lobbyring.toml')).lobbies;
  const [now, downs] = [Date.now(), () => readOrders(lobby, []).map(({ at }) => at)];
  if (own) writeOrder(lobby.specdir, 'down', own, { overrides: ['up'] });
  applyChange({ kind: 'remove', lobby }, now + DAY);
  applyChange({ kind: 'remove', lobby }, now);
  expect(downs()).toEqual(own ? [now, own] : [now]);
  applyChange({ kind: 'add', lobby });
  expect(downs()).toEqual(own ? [own] : []);
});
