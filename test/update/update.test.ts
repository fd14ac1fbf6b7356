import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { raise } from '../../src/tools/publish/webhooks/alerts.ts';
import { kill, put, run, until } from '../support/harness.ts';
import { zipOf } from './mirror.mjs';
import { jarOf, server, sourcedRing } from './support.ts';

/** A ring with build 1 of Paper. */
async function paperRing(more = '') {
  const ring = await sourcedRing('paper', more);
  const publish = (build, broken = false) => ring.mirror.paper('1.21.8', build, jarOf(server(build, broken)));
  publish(1);
  await ring.update();
  return { ...ring, publish, version: () => ring.status().update.version };
}

const eventsOf = (ring) => raise({}, { lobbies: [ring.status()] }, 0).news.map(({ event }) => event);

test('it downloads with a player on, waits for them, backs up and restarts; a rollback asks first', async () => {
  const ring = await paperRing();
  await ring.up();
  await ring.players(1);
  const { pid } = ring.status();
  ring.publish(2);
  const update = ring.start('update');
  await until(() => /update waits/.test(update.stderr));
  expect([ring.status().pid, ring.mirror.asked.at(-1)]).toEqual([pid, expect.stringMatching(/-2\.jar$/)]);
  expect((await ring.command('status')).stdout).toMatch(/VERSION.*1\.21\.8 build 1.*1\.21\.8 build 2 waits/s);
  await ring.players(0);
  expect([await update.exit, update.stdout]).toEqual([0, expect.stringContaining('build 2, and the game is ready')]);
  expect([ring.diary(), readdirSync(join(ring.dir, 'backups/1')).length]).toEqual([['1', '2'], 1]);

  expect((await ring.update('--rollback')).stderr).toMatch(/play since then.*--yes/);
  expect(ring.version()).toBe('1.21.8 build 2');
  expect((await ring.update('--rollback', '--yes')).stdout).toMatch(/with its world\n.* is in backup /);
  await ring.is('idle');
  expect([ring.diary(), ring.version(), eventsOf(ring)]).toEqual([['1', '1'], '1.21.8 build 1', []]);
});

test('a version that does not get ready is rolled back with its world, and an event says so', async () => {
  const ring = await paperRing();
  await ring.up();
  ring.publish(2, true);
  const { code, stderr } = await ring.update();
  expect([code, stderr]).toEqual([1, expect.stringMatching(/exited with status 3; rolled back from .* build 2/)]);
  await ring.is('idle');
  expect([ring.diary(), ring.version(), eventsOf(ring)]).toEqual([
    ['1', '1'],
    '1.21.8 build 1',
    ['update-rolled-back'],
  ]);
});

test('a game that was stopped stays so, and the supervisor rolls it back at its next start', async () => {
  const ring = await paperRing();
  ring.put('world/diary', '0\n');
  ring.publish(2, true);
  expect([(await ring.update()).stdout, ring.diary()]).toEqual([expect.stringContaining('at its next start'), ['0']]);
  const up = await ring.up();
  expect([ring.diary(), ring.version()]).toEqual([['0', '1'], '1.21.8 build 1']);
  await until(() => up.stderr.includes('the world as 1.21.8 build 2 left it is in backup'));
});

test('the log of an unasked update tells of its stop once', async () => {
  const ring = await paperRing('source.check = "1s"');
  ring.mirror.paper(
    '1.21.8',
    2,
    jarOf(`trap 'sleep 1; kill $!; exit' TERM\n${server(2).replace(/exec (.*)/, '$1 & wait')}`),
  );
  const up = await ring.up();
  await until(() => up.stderr.includes('updated to 1.21.8 build 2'));
  const before = up.stderr.length;
  ring.publish(3);
  await until(() => up.stderr.includes('updated to 1.21.8 build 3'));
  expect(up.stderr.slice(before).match(/stopping: .*/g)).toEqual(['stopping: update was asked for; sent SIGTERM']);
});

test('a crash after the new version has been ready rolls nothing back', async () => {
  const ring = await paperRing('maxfails = 1');
  ring.publish(2);
  await ring.update();
  const up = await ring.up();
  kill(ring.status().pid);
  await ring.is('failed');
  await ring.update();
  expect([ring.diary(), ring.version(), up.stderr]).toEqual([
    ['2'],
    '1.21.8 build 2',
    expect.not.stringMatching(/roll/),
  ]);
});

test('check applies a build when nobody is on, leaves a new release, and does not retry a broken build', async () => {
  const ring = await paperRing('source.check = "1s"');
  await ring.up();
  await ring.players(1);
  ring.publish(2);
  ring.mirror.paper('1.22', 1, jarOf(server('new')));
  await until(() => existsSync(join(ring.dir, 'game/.lobbyring-update/staged')));
  expect(ring.status()).toMatchObject({
    leaving: false,
    update: { waiting: '1.21.8 build 2', offered: '1.22 build 1' },
  });
  await ring.players(0);
  await until(() => ring.diary().join() === '1,2' && ring.status().ready);
  expect(eventsOf(ring)).toEqual(['update-available']);

  ring.publish(3, true);
  await until(() => ring.diary().join() === '1,2,2');
  for (let checks = 0; checks < 2; checks++) {
    const { checked } = ring.status().update;
    await until(() => ring.status().update.checked !== checked);
  }
  expect(ring.mirror.asked.filter((path) => /-[23]\.jar$/.test(path))).toHaveLength(2);
  expect([ring.diary(), ring.version()]).toEqual([['1', '2', '2'], '1.21.8 build 2']);
});

test('check updates a sleeping game without waking it, and a start does not wait for a download', async () => {
  const port = 20_000 + (process.pid % 10_000);
  const ring = await paperRing(`source.check = "1s"\nport = ${port}\nsleep = "1s"`);
  put(join(ring.dir, 'g.toml'), `${ring.file('../g.toml')}[wake]\ntransport = "udp"\n`);
  ring.start('up');
  await ring.is('asleep');
  ring.publish(2);
  await until(() => ring.version() === '1.21.8 build 2' && ring.status().state === 'asleep');
  expect(ring.diary()).toEqual(['1']);
  ring.publish(3);
  const path = Object.keys(ring.mirror.routes).at(-1);
  ring.mirror.routes[path] = () => {};
  await until(() => ring.mirror.asked.includes(path));
  await ring.command('start', '1');
  await until(() => ring.diary().join() === '1,2');
});

/** Kills the command and its worker as the worker is about to make its Nth rename. */
const KILLER = `const fs = require('node:fs'), { renameSync } = fs; let count = 0;
if (/source-worker/.test(process.argv[1])) fs.renameSync = (...paths) => {
  if (++count === Number(process.env.KILL_AT)) for (const pid of [process.ppid, process.pid]) process.kill(pid, 'SIGKILL');
  renameSync(...paths);
};`;

test.each(['update', 'rollback'])(
  'a kill at each step of the %s leaves one version whole, or the game held until that is so',
  async (what) => {
    const ring = await sourcedRing('bedrock');
    const publish = (n) => ring.mirror.bedrock(`1.0.0.${n}`, zipOf({ bedrock_server: `${n}`, [`only${n}`]: `${n}` }));
    const versions = () =>
      new Set(
        readdirSync(join(ring.dir, 'game'))
          .filter((name) => /^(bed|only)/.test(name))
          .map(ring.file),
      );
    const isWhole = () =>
      versions().size === 1 && ring.file('bedrock_server') === ring.file(`only${[...versions()][0]}`);
    put(join(ring.dir, 'killer.cjs'), KILLER);
    publish(0);
    await ring.update();
    let mixed = 0;
    for (let step = 1; ; step++) {
      publish(step);
      if (what === 'rollback') await ring.update();
      const env = { ...ring.env, KILL_AT: step, NODE_OPTIONS: `--require ${ring.dir}/killer.cjs` };
      const { code } = await run(['update', ...(what === 'rollback' ? ['--rollback'] : [])], { cwd: ring.dir, env });
      if (code === 0) break;
      expect([code, isWhole() || ring.status().state === 'held']).toEqual(['SIGKILL', true]);
      mixed += Number(!isWhole());
      expect((await ring.update()).code).toBe(0);
      expect([isWhole(), ring.file('bedrock_server'), ring.status().state]).toEqual([true, `${step}`, 'stopped']);
    }
    expect(mixed).toBeGreaterThan(1);
  },
  300_000,
);

test('the supervisor finishes an update that was killed among its renames', async () => {
  const ring = await paperRing();
  await ring.up();
  put(
    join(ring.dir, 'killer.cjs'),
    KILLER.replace('++count === Number(process.env.KILL_AT)', '/new.server/.test(paths[0])'),
  );
  ring.publish(2);
  const env = { ...ring.env, NODE_OPTIONS: `--require ${ring.dir}/killer.cjs` };
  expect((await run(['update'], { cwd: ring.dir, env })).code).toBe('SIGKILL');
  await until(() => ring.diary().join() === '1,2' && ring.version() === '1.21.8 build 2');
});

test("a rollback whose backup has gone changes nothing, and a jar of the operator's is replaced only if they say so", async () => {
  const ring = await paperRing();
  ring.put('world/diary', '0\n');
  ring.publish(2);
  await ring.update();
  rmSync(join(ring.dir, 'backups'), { recursive: true });
  expect((await ring.update('--rollback', '--yes')).stderr).toContain('cannot be had');
  expect(ring.version()).toBe('1.21.8 build 2');
  ring.put('server.jar', 'mine');
  await ring.update();
  expect(ring.file('server.jar')).toBe('mine');
  await ring.update('--yes');
  await ring.update('--rollback', '--yes');
  expect(ring.file('server.jar')).toBe('mine');
});

test('the backup that a rollback needs is not pruned', async () => {
  const ring = await paperRing('[backup]\nkeep = { last = 1 }');
  ring.put('world/diary', '0\n');
  ring.publish(2);
  await ring.update();
  ring.put('world/diary', 'later\n');
  await ring.command('backup', '1');
  expect((await ring.update('--rollback', '--yes')).code).toBe(0);
  expect(ring.diary()).toEqual(['0']);
});
