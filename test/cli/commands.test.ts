import { existsSync, symlinkSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { describeWork } from '../../src/entry/cli/meter.ts';
import { LOCK_FILE } from '../../src/io/control/lock.ts';
import { alive, put, read, run, scratch, start, until } from '../support/harness.ts';
import { puppetRing } from '../support/puppet.ts';

test('every command has help with an example', async () => {
  const names = [...(await run(['--help'])).stdout.matchAll(/^ {2}([a-z]+) {2,}[A-Z]/gm)].map(([, name]) => name);
  expect(names).toEqual(expect.arrayContaining(['demo', 'lobby', 'matches', 'serve']));
  for (const name of names) expect((await run([name, '--help'])).stdout).toMatch(/Examples?:\n.*lobbyring /);
});

test('init writes a config once', async () => {
  const cwd = scratch();
  expect((await run(['init', 'factorio'], { cwd })).stdout).toContain('never run against a server');
  expect((await run(['status'], { cwd })).stdout).toMatch(
    /^GAME +NAME +STATE.*\nlobbyring-\w+ +Lobby 1 +stopped .* has not run yet/,
  );
  expect(await run(['init', 'ddnet'], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('exists already'),
  });
  expect(read(cwd, 'lobbyring.toml')).toContain('game = "factorio"');
});

test.each([
  [['up', '--config=none.toml'], '', /none\.toml does not exist; begin with "lobbyring add GAME"/],
  [['up'], 'brake = 15', /lobbyring\.toml: brake: "15" is not a duration/],
  [['up'], 'dir = "/proc/lobbyring"', /cannot (read|write to) \/proc\/lobbyring/],
  [['up'], '[lobby.1]\ncommand = ["./missing"]', /cannot run \S+missing: there is no such file/],
  [['stop', '1', '--all'], '', /give names or --all, but not both/],
  [['remove'], '', /^lobbyring: missing required argument 'game'; see "lobbyring help remove"$/],
  [['backup'], '', /its config names no world; to back files up, add/],
  [['kick'], '', /name the game and the player/],
  [['stop', '9'], '', /there is no lobby "9"/],
  [['down', '1', '--at', '25:00'], '', /--at.*"25:00" is not a time/],
  [['down', '1', '--at', '2001-01-01T00:00Z'], '', /has passed/],
  [['logs', '1'], '', /has no log yet/],
])('%j with %j gets one clear message', async (args, more, message) => {
  const { code, stderr } = await puppetRing(1, more).command(...args);
  expect([code, stderr.trimEnd().split('\n')]).toEqual([1, [expect.stringMatching(message)]]);
});

test('--at and --force write the controls, and status shows the wait', async () => {
  const ring = puppetRing(1);
  await ring.command('stop', '1', '--force', '--at', '2099-01-01T01:00+01:00');
  expect(read(ring.lobbies[0].dir, 'spec/forcestop')).toBe('"2099-01-01T00:00:00.000Z"');
  expect((await ring.command('status')).stdout).toMatch(/forced stop is set for 209[89]-\d\d-\d\d \d\d:\d\d/);
});

test('once the clock has been set back, status shows no past order as still to come', async () => {
  const ring = puppetRing(1);
  const then = new Date(Date.now() + 3_600_000);
  const files = { 'flag/up': '', 'spec/forceup': '\n', 'spec/restart': JSON.stringify(then) };
  for (const [name, body] of Object.entries(files)) {
    put(join(ring.lobbies[0].dir, name), body);
    utimesSync(join(ring.lobbies[0].dir, name), then, then);
  }
  expect((await ring.status()).lobbies[0].waits).toEqual(['has not run yet']);
});

test('status --watch tells of state that it cannot read as status does', async () => {
  const ring = puppetRing(1);
  const stat = join(ring.lobbies[0].dir, 'stat');
  put(join(stat, '.keep'), '');
  symlinkSync(LOCK_FILE, join(stat, LOCK_FILE));
  const { code, stderr } = await ring.command('status', '--watch');
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^lobbyring: cannot read .*\n$/)]);
});

test('status --watch shows a change', async () => {
  const ring = puppetRing(1);
  const watch = start(['status', '--watch'], { cwd: ring.dir });
  await until(() => watch.stdout.includes('has not run yet'));
  await ring.command('down');
  await until(() => watch.stdout.includes('out of service'));
});

test('the demo grows its ring, finishes matches, shrinks it, and leaves nothing behind', async () => {
  const demo = start(['demo']);
  const config = await until(() => /--config (\S+)/.exec(demo.stdout)[1]);
  const status = async () => JSON.parse((await run(['status', '--json', '--config', config])).stdout).lobbies;
  await until(() => /lobby 3: starting.*lobby 3: match finished/s.test(demo.stdout));
  const pids = (await status()).map(({ pid }) => pid);
  await until(() => /the crowd goes home(.*: stopped:){2}/s.test(demo.stdout));
  demo.child.kill('SIGINT');
  expect([await demo.exit, demo.stderr]).toEqual([0, '']);
  expect([demo.stdout.includes('SIMULATED'), pids.filter(alive), existsSync(dirname(config))]).toEqual([
    true,
    [],
    false,
  ]);
});

test.each([
  [512, 2048, 'downloading, 25% of 2.0 KB'],
  [-1, 2048, 'downloading, 0% of 2.0 KB'],
  [512, 0, 'downloading, 512 B'],
  [0, 0, 'downloading, 0 B'],
])('%i of %i bytes are told as %j', (done, total, text) => expect(describeWork('downloading', done, total)).toBe(text));
