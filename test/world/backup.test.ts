import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  closeSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { markKilled } from '../../src/io/control/hold.ts';
import { tryReadersLock } from '../../src/io/process/libc.ts';
import { processTree } from '../../src/io/process/proc.ts';
import { loadHost } from '../../src/setup/config/host.ts';
import { alive, kill, put, read, run, scratch, until } from '../support/harness.ts';
import { SAVING, worldRing } from './support.ts';

const WHOLE = { 'world/a': '1\n', 'world/b': '1\n' };

function stoppedWorld(files = WHOLE, more = '') {
  return worldRing({ dir: scratch(files), more });
}

test('with [save] it is taken with a player on, as one private archive, and saving is on again', async () => {
  const ring = worldRing({ profile: SAVING });
  await ring.up();
  const pid = ring.lobby.pid();
  await ring.join();
  ring.type('set 7');
  expect((await ring.command('backup', '1')).stdout).toMatch(/^\S+: backed up as \d{8}-\d{6}, \d+ B, in backups\/1\n$/);
  const [name, ...others] = ring.archives();
  expect([ring.inArchive(name), others, ring.lobby.pid()]).toEqual(['7,7', [], pid]);
  expect(['backups/1', `backups/1/${name}`].map((path) => statSync(join(ring.dir, path)).mode & 0o77)).toEqual([0, 0]);
  await until(() => ring.saving() === 'on');
  expect(await ring.listed()).toEqual([
    { id: name.slice(0, 15), lobby: 1, time: expect.stringMatching(/Z$/), size: expect.any(Number), why: 'manual' },
  ]);
});

test.each(['the command', 'the supervisor', 'both'])('saving is turned on again after a kill of %s', async (whom) => {
  const ring = worldRing({ profile: SAVING });
  const up = await ring.up();
  put(join(ring.dir, 'slow'), '1');
  const backup = ring.start('backup', '1');
  await until(() => ring.saving() === 'off');
  if (whom === 'both') kill(up.pid, 'SIGSTOP');
  if (whom !== 'the supervisor') kill(backup.pid);
  if (whom !== 'the command') kill(up.pid);
  if (whom === 'both') await up.exit.then(() => ring.start('up'));
  await until(() => ring.saving() === 'on');
});

test('saving is turned on again at once when a backup is cancelled, even if its worker hangs', async () => {
  const ring = worldRing({ profile: SAVING });
  await ring.up();
  const backup = ring.start('backup', '1');
  const isWorker = (pid) => read(`/proc/${pid}/cmdline`)?.includes('world-worker');
  // The copy waits for this lock, which is that of another backup.
  const lock = openSync(join(ring.lobby.dir, 'stat'), 'r');
  onTestFinished(() => closeSync(lock));
  expect(tryReadersLock(lock)).toBe(true);
  const worker = await until(() => [...processTree(backup.pid)].find(isWorker));
  await until(() => read(ring.lobby.dir, 'log/lobby.log')?.includes('saved'));
  kill(worker, 'SIGSTOP');
  kill(backup.pid, 'SIGINT');
  await until(() => ring.saving() === 'on');
  expect(alive(worker)).toBe(true);
  kill(worker, 'SIGCONT');
  await backup.exit;
  expect([alive(worker), await ring.listed()]).toEqual([false, []]);
});

test('without [save] it waits for the player, is a fault once overdue, and is taken when they leave', async () => {
  const ring = worldRing({ more: '[backup]\nevery = "2s"' });
  put(
    join(ring.dir, 'game.sh'),
    read(ring.dir, 'game.sh').replace('echo up', "printf 'up\\njoin Ada\\n'; [ -e left ] && echo leave Ada"),
  );
  ring.start('up');
  await ring.lobby.players(1);
  const pid = ring.lobby.pid();
  ring.type('set 3');
  await until(() => ring.status().backup.overdue);
  expect((await ring.command('status')).stdout).toContain(
    'its backup is overdue, as its game cannot be copied while players are on',
  );
  expect([(await ring.command('doctor')).code, ring.lobby.pid(), ring.status().leaving]).toEqual([1, pid, false]);

  put(join(ring.dir, 'left'), '');
  ring.say('leave Ada');
  await until(() => ring.status().backup.last);
  expect([ring.inArchive(ring.archives().at(-1)), ring.status().backup.overdue]).toEqual(['3,3', false]);
  expect(await ring.lobby.idle()).not.toBe(pid);
});

test('a world that has stopped is backed up unasked, and then has no deadline and takes no more space', async () => {
  const ring = worldRing();
  await ring.up();
  await ring.command('down', '1');
  await until(() => ring.status().backup.last);
  expect(ring.status().backup.due).toBe(null);
  expect((await ring.command('backup', '1')).stdout).toContain('has not changed since backup');
  expect(ring.archives()).toHaveLength(1);
});

test('pruning removes only what this lobby wrote', async () => {
  const foreign = ['20200101-000000-schedule.tar.gz', 'notes.txt'];
  const ring = stoppedWorld(
    { ...WHOLE, ...Object.fromEntries(foreign.map((name) => [`backups/1/${name}`, 'x'])) },
    '[backup]\nkeep = { last = 2 }',
  );
  for (const turn of [2, 3, 4]) {
    put(join(ring.dir, 'world/b'), `${turn}\n`);
    await ring.command('backup', '1');
  }
  const ours = ring.archives().filter((name) => !foreign.includes(name));
  expect([ours.map(ring.inArchive), ring.archives().length]).toEqual([['1,3', '1,4'], 4]);
});

test('restore waits for the player, keeps the present world, and a second one does not undo it', async () => {
  const ring = worldRing({ profile: SAVING });
  await ring.up();
  ring.type('set 1');
  await ring.command('backup', '1');
  ring.type('set 2');
  await ring.join();
  expect((await ring.command('restore', '1')).stderr).toContain('add --yes');
  const restore = ring.start('restore', '1', '--yes');
  await until(() => restore.stderr.includes('restore waits: 1 player'));
  ring.say('leave Ada');
  expect(await restore.exit).toBe(0);
  await ring.lobby.idle();
  expect([ring.onDisk(), ring.archives().map(ring.inArchive)]).toEqual(['1,1', ['1,1', '2,2']]);
  await ring.command('restore', '1', '--yes');
  expect([ring.onDisk(), readdirSync(ring.dir).filter((name) => name.includes('world'))]).toEqual(['1,1', ['world']]);
});

test('several parts, a link to another disk and odd names come back, on a new host too', async () => {
  const [odd, far] = ['sa,v$e [1]&\\', scratch({ 'real (1)/c': 'far' })];
  const files = { ...WHOLE, [`deep/${odd}/x\ny`]: 'odd', 'one.wld': 'file' };
  const ring = stoppedWorld(files);
  symlinkSync(join(far, 'real (1)'), join(ring.dir, 'linked'));
  symlinkSync('a', join(ring.dir, 'world/inner'));
  const config = read(ring.dir, 'lobbyring.toml').replace(
    '["world"]',
    JSON.stringify(['world', `deep/${odd}`, 'one.wld', 'linked', 'nether']),
  );
  put(join(ring.dir, 'lobbyring.toml'), config);
  expect(await ring.command('backup', '1')).toMatchObject({ code: 0 });

  put(join(far, 'real (1)/c'), 'changed');
  put(join(ring.dir, 'nether/newer'), 'newer');
  expect((await ring.command('restore', '1', '--yes')).code).toBe(0);
  expect([read(far, 'real (1)/c'), read(ring.dir, 'nether/newer')]).toEqual(['far', undefined]);

  const cwd = scratch({ 'lobbyring.toml': config, 'g.toml': read(ring.dir, 'g.toml') });
  renameSync(join(ring.dir, 'backups'), join(cwd, 'backups'));
  expect((await run(['restore', '1', '--yes'], { cwd })).code).toBe(0);
  for (const [name, text] of Object.entries({ ...files, 'linked/c': 'far', 'world/inner': '1\n' }))
    expect(read(cwd, name)).toBe(text);
});

test('an archive that is damaged, or reaches elsewhere, changes nothing', async () => {
  const ring = stoppedWorld({ ...WHOLE, 'world/big': randomBytes(300_000), 'other/keep': 'mine' });
  await ring.command('backup', '1');
  const good = readFileSync(join(ring.dir, 'backups/1', ring.archives()[0]));
  const made = scratch({ 'src/world/a': 'evil', 'src/other/keep': 'evil' });
  mkdirSync(join(made, 'link'));
  symlinkSync(join(ring.dir, 'other'), join(made, 'link/world'));
  const tar = (name, ...args) => execFileSync('tar', ['-czPf', join(made, name), ...args]);
  writeFileSync(join(made, 'cut.tar.gz'), good.subarray(0, -5));
  writeFileSync(join(made, 'flipped.tar.gz'), Buffer.from(good).fill(0, 150_000, 150_010));
  writeFileSync(join(made, 'page.tar.gz'), '<html>Not found</html>');
  tar('up.tar.gz', '-C', join(made, 'src'), '--transform=s,^other,../other,', 'world', 'other');
  tar('link.tar.gz', '-C', join(made, 'link'), 'world');
  tar(
    'through.tar.gz',
    '-C',
    join(made, 'link'),
    'world',
    '-C',
    join(made, 'src'),
    '--transform=s,^other,world,',
    'other/keep',
  );
  tar('foreign.tar.gz', '-C', join(made, 'src'), 'other');
  const names = readdirSync(made).filter((name) => name.endsWith('.gz'));
  for (const name of names) {
    const { code, stderr } = await ring.command('restore', '1', join(made, name), '--yes');
    expect([name, code, stderr]).toEqual([
      name,
      1,
      expect.stringMatching(/is damaged|cannot be unpacked|link to elsewhere|has no "world"/),
    ]);
  }
  expect([names.length, ring.onDisk(), read(ring.dir, 'other/keep')]).toEqual([7, '1,1', 'mine']);

  tar('more.tar.gz', '-C', join(made, 'src'), 'world', 'other');
  expect((await ring.command('restore', '1', join(made, 'more.tar.gz'), '--yes')).code).toBe(0);
  expect([read(ring.dir, 'world/a'), read(ring.dir, 'other/keep')]).toEqual(['evil', 'mine']);
  expect(readdirSync(ring.dir).filter((name) => name.startsWith('.'))).toEqual([]);
});

test.each([
  ['removed', (dir) => rmSync(join(dir, 'world'), { recursive: true }), ['restore', '1', '--yes'], '5,5'],
  [
    'emptied',
    (dir) => ['a', 'b'].map((name) => put(join(dir, 'world', name), '')) && rmSync(join(dir, 'world/a')),
    ['restart', '1', '--new-world'],
    '0,0',
  ],
])('a world that has been %s is not served blank', async (_, damage, remedy, expected) => {
  const ring = worldRing({ more: 'maxfails = 1' });
  await ring.up();
  ring.type('set 5');
  await ring.command('down', '1');
  await until(() => ring.status().backup.last);
  damage(ring.dir);
  await ring.command('start', '1', '--auto');
  await until(() => ring.status().state === 'failed');
  expect([ring.status().problems.join(), read(ring.dir, 'world/a')]).toEqual([
    expect.stringMatching(/missing or empty.*restore.*--new-world/),
    undefined,
  ]);
  expect((await ring.command(...remedy)).code).toBe(0);
  await ring.lobby.idle();
  expect(ring.onDisk()).toBe(expected);
});

test('a new host that has only the backups serves no blank world either', async () => {
  const ring = stoppedWorld({ 'backups/1/20300101-000000-schedule.tar.gz': 'x' }, 'maxfails = 1');
  ring.start('up');
  await until(() => ring.status().state === 'failed');
  expect(ring.onDisk()).toBe(',');
});

test('maintain backs up first, and after a kill in mid-save it refuses and the backup is suspect', async () => {
  const ring = stoppedWorld();
  expect((await ring.command('maintain', '1', '--', 'sh', '-c', 'echo 2 >world/a')).stderr).toContain('backed up as');
  markKilled(join(ring.lobby.dir, 'spec'));
  expect(await ring.command('maintain', '1', '--', 'true')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('killed as it saved'),
  });
  expect((await ring.command('backup', '1')).stdout).toContain('marked suspect');
  expect([(await ring.listed()).map(({ why }) => why), ring.status().state]).toEqual([['suspect', 'maintain'], 'held']);
  await ring.command('restore', '1', '--yes');
  expect([ring.onDisk(), ring.status().state]).toEqual(['1,1', 'stopped']);
});

test.each([
  ['world = ["."]', 'holds the config too'],
  ['world = ["{dir}"]', "holds lobbyring's state too"],
  ['world = ["backups"]', 'holds its backups too'],
  ['world = ["w"]\n[backup]\nrepository = "w/restic"', 'holds its repository too'],
  ['world = ["w"]\n[backup]\nrepository = "r"\ncredentials = "w/env"', 'credentials too'],
  ['world = ["w", "w/region"]', 'is part of "w"'],
  ['world = ["saves/*.zip"]', 'not read by a shell'],
  ['world = "world"', 'should be a list of paths'],
  ['[backup]\nevery = "6 hours"', 'backup.every'],
  ['[backup]\nkeep = 5', 'backup.keep'],
])('%s is refused by name', (text, message) => {
  const dir = scratch({ 'lobbyring.toml': `game = "minetest"\ncommand = ["x"]\n${text}` });
  expect(() => loadHost(join(dir, 'lobbyring.toml'))).toThrow(message);
});

test("a host's [backup] is each ring's, and keeps their backups apart", () => {
  const ring = 'game = "minetest"\ncommand = ["x"]\n';
  const dir = scratch({
    'lobbyring.toml': 'rings = ["a", "b"]\n[backup]\ndir = "safe"\nevery = "1h"',
    'a/lobbyring.toml': ring,
    'b/lobbyring.toml': `${ring}[backup]\nevery = "2h"`,
  });
  expect(loadHost(join(dir, 'lobbyring.toml')).rings.map(({ lobbies }) => lobbies[0].ring.backup)).toMatchObject([
    { dir: join(dir, 'safe/a'), every: 3_600_000 },
    { dir: join(dir, 'safe/b'), every: 7_200_000 },
  ]);
});

test('a world that the game is told to use beside the listed one is backed up too, and no restore removes it', async () => {
  const profile = '[existing]\nfiles = ["server.properties"]\nlevel = ["level-name"]\nworld = ["{level}"]\n';
  const ring = worldRing({ profile, dir: scratch(WHOLE) });
  await ring.command('backup', '1');
  const [first] = await ring.listed();
  put(join(ring.dir, 'server.properties'), 'level-name=season 2\n');
  put(join(ring.dir, 'season 2/a'), 'new');
  await ring.command('backup', '1');
  const newest = join(ring.dir, 'backups/1', ring.archives().at(-1));
  expect(`${execFileSync('tar', ['-xOf', newest, 'season 2/a', 'world/a'])}`).toBe('1\nnew');
  expect((await ring.command('restore', '1', first.id, '--yes')).code).toBe(0);
  expect(read(ring.dir, 'season 2/a')).toBe('new');
});

test('a link that leads out of the world is a fault until its target is listed', async () => {
  const ring = stoppedWorld({ ...WHOLE, 'big/nether/r': 'x' });
  symlinkSync('a', join(ring.dir, 'world/inside'));
  symlinkSync('../big/nether', join(ring.dir, 'world/DIM-1'));
  await ring.command('backup', '1');
  expect((await ring.command('status')).stdout).toMatch(/big\/nether", which is in no backup/);
  put(join(ring.dir, 'lobbyring.toml'), read(ring.dir, 'lobbyring.toml').replace('"world"]', '"world", "big/nether"]'));
  await ring.command('backup', '1');
  expect(ring.status().backup.outside).toBe(undefined);
});

test('a restore removes the old world that a killed one left', async () => {
  const ring = stoppedWorld();
  await ring.command('backup', '1');
  put(join(ring.dir, 'world.replaced-by-restore/a'), 'old');
  expect((await ring.command('restore', '1', '--yes')).code).toBe(0);
  expect(readdirSync(ring.dir).filter((name) => name.includes('world'))).toEqual(['world']);
});

test('a world that a game has touched without getting ready gives no good backup', async () => {
  const ring = worldRing({ more: 'readytimeout = "500ms"\nmaxfails = 1\n[backup]\nevery = "0"' });
  put(join(ring.dir, 'game.sh'), 'mkdir -p world; echo half >world/a; read -r line');
  ring.start('up');
  await until(() => ring.status().state === 'failed');
  expect((await ring.command('backup', '1')).stdout).toContain('marked suspect');
});
