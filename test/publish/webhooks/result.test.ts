import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readResult } from '../../../src/tools/publish/webhooks/result.ts';
import { scratch } from '../../support/harness.ts';

test('a player who comes back under another id has one line, and an id is never a name', () => {
  const killData = ['first', 'second'].map((shooterId) => ({ shooterName: 'Ada', shooterId, enemyId: 'secret' }));
  const dir = scratch({ 'match.json': JSON.stringify({ game: 'ddnet', killData }) });
  expect(readResult(join(dir, 'match.json')).players).toEqual([
    { name: 'Ada', team: null, bot: false, kills: 2, deaths: 0, score: null },
    { name: null, team: null, bot: false, kills: 0, deaths: 2, score: null },
  ]);
});
