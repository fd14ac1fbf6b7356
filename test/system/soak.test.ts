import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launch, ROOT } from '../support/harness.ts';

test('a short soak breaks no promise, loses no match and leaks nothing', async () => {
  const soak = launch(process.execPath, [join(ROOT, 'bench/soak.mjs'), '--seconds=32', '--seed=1', '--lobbies=6']);
  const code = await soak.exit;
  const result = JSON.parse(soak.stdout);
  expect(result).toMatchObject({ breaches: 0, lostMatches: 0, leakedProcesses: 0, leakedDescriptors: 0, faults: 0 });
  expect([code, result.matches > 0, result.supervisorKills > 0, result.gameKills > 0]).toEqual([0, true, true, true]);
});
