// The wall clock is set back by a day. That is simulated: only `Date.now` moves, in all of lobbyring's processes.
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { Pauses } from '../../src/run/supervisor/clock.ts';
import { put, ROOT, scratch, start, until } from '../support/harness.ts';
import { SAVING, worldRing } from '../world/support.ts';
import { jarOf, server, sourcedRing } from './support.ts';

function steppedClock() {
  const file = join(scratch({ clock: '0' }), 'clock');
  return {
    env: { CLOCK_FILE: file, NODE_OPTIONS: `--require ${join(ROOT, 'test/support/stepped-clock.cjs')}` },
    setBack: () => put(file, String(-86_400_000)),
  };
}

async function paperRing(more) {
  const [ring, clock] = [await sourcedRing('paper', more), steppedClock()];
  const publish = (build, broken = false) => ring.mirror.paper('1.21.8', build, jarOf(server(build, broken)));
  Object.assign(ring.env, clock.env);
  publish(1);
  await ring.update();
  await ring.up();
  return { ring, publish, setBack: clock.setBack, version: () => ring.status().update.version };
}

test('checks for updates go on', async () => {
  const { ring, publish, setBack, version } = await paperRing('source.check = "1s"');
  const { checked } = ring.status().update;
  await until(() => ring.status().update.checked !== checked);
  publish(2);
  await until(() => version() === '1.21.8 build 2');
  setBack();
  publish(3);
  await until(() => version() === '1.21.8 build 3');
  expect(ring.status().update.failure).toBeNull();
});

test('a version that was installed before, and fails after, is rolled back', async () => {
  const { ring, publish, setBack, version } = await paperRing('');
  await ring.command('down', '1', '--wait');
  publish(2, true);
  await ring.update();
  setBack();
  await ring.command('start', '1');
  await until(() => version() === '1.21.8 build 1' && ring.status().ready);
  expect(ring.diary()).toEqual(['1', '1']);
});

test('backups go on', async () => {
  const [ring, clock] = [worldRing({ more: '[backup]\nevery = "1s"', profile: SAVING }), steppedClock()];
  const up = start(['up'], { cwd: ring.dir, env: clock.env });
  await until(() => up.stderr.includes('backed up as'));
  clock.setBack();
  ring.type('set 7');
  await until(() => ring.inArchive(ring.archives().findLast((name) => name.endsWith('.gz'))) === '7,7');
  expect(ring.status().backup.failure).toBeNull();
});

test.each([0, 1, 2])('a pause lasts as long if the clock is set after %i readings of it', (readings) => {
  const [real, pauses] = [Date.now, new Pauses()];
  let left = readings;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => real() - (left-- > 0 ? 0 : 86_400_000));
  pauses.begin('backup', 3_600_000);
  left = 0;
  const hours = (pauses.endOf('backup') - Date.now()) / 3_600_000;
  clock.mockRestore();
  expect(hours).toBeCloseTo(1, 1);
});
