// What version 1.0.0 stored. Both rings were killed with their games in lobby 1's second match, which is only in the journal.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { loadRing } from '../src/config/ring.ts';
import { readRingStatus } from '../src/status/read.ts';
import { applySchedule } from '../src/supervisor/schedule.ts';
import { kill, ROOT, read, run, scratch, start, until } from './support/harness.ts';
import { lobbyAt } from './support/puppet.ts';

const WRITTEN = Date.parse('2026-12-25T20:57:05Z');

function restore(game) {
  const dir = scratch();
  cpSync(join(ROOT, 'test/fixtures/state-1', game), dir, { recursive: true, verbatimSymlinks: true });
  return dir;
}

test('its config, controls, flags and history mean what they meant', () => {
  const { lobbies } = readRingStatus(loadRing(join(restore('snapshot-vr'), 'lobbyring.toml')), WRITTEN);
  expect(lobbies).toMatchObject([
    {
      name: 'Owls 1',
      capacity: 4,
      holder: true,
      waits: expect.arrayContaining([expect.stringContaining('2100-01-01')]),
    },
    { name: 'Finals', state: 'down' },
    {
      name: 'Owls 3',
      state: 'failed',
      waits: [expect.stringContaining('the game crashed; next try at 2026-12-25T20:57:24Z')],
    },
  ]);
});

test("the schedule's control is still told from an operator's", () => {
  const dir = restore('quake3');
  const config = loadRing(join(dir, 'lobbyring.toml'));
  expect(read(dir, 'state/1/flag/forceup')).toBeDefined();
  applySchedule({ ...config, sections: {} }, WRITTEN);
  expect(read(dir, 'state/1/flag/forceup')).toBeUndefined();
});

test.each([
  ['snapshot-vr', 'Héron', 'Docks'],
  ['quake3', 'Sarge', 'oa_dm2'],
])("%s: a start recovers the journal's match and the log, beside the old record", async (game, rival, arenaName) => {
  const dir = restore(game);
  const log = join(dir, 'state/1/log');
  const unzip = (name) => gunzipSync(readFileSync(join(log, name))).toString();
  const lobby = lobbyAt(join(dir, 'state/1'));
  const up = start(['up'], { cwd: dir });
  const pid = await lobby.idle();
  await until(() => read(log, '2024-01-01T20_30_00Z-clean.json.gz'));
  up.child.kill('SIGTERM');
  kill(pid);
  await up.exit;

  expect(JSON.parse(unzip('2024-01-01T20_30_00Z-match.json.gz'))).toMatchObject({ arenaName, partial: true });
  const archive = readdirSync(log).find((name) => /^2026-12-25T20_56_5\dZ-lobby\.log\.gz$/.test(name));
  expect(unzip(archive).trim().split('\n').at(-1)).toContain(rival);
  const query = 'SELECT shooter FROM kills ORDER BY ALL';
  const { stdout } = await run(['matches', 'sql', query, '--json'], { cwd: dir, env: { XDG_CACHE_HOME: scratch() } });
  expect(JSON.parse(stdout).flatMap(Object.values)).toEqual([rival, 'Otter', 'Otter'].sort());
});
