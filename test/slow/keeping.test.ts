// What real games keep through lobbyring's stops, and real servers that are taken over where they lie.
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { expect, test } from 'vitest';
import { joinDdnet } from '../support/ddnet.ts';
import { launch, put, read, run, scratch, start, until } from '../support/harness.ts';
import { joinMinetest } from '../support/minetest.ts';
import { lobbyAt } from '../support/puppet.ts';
import { REAL } from '../wire/real-games.ts';
import { AS_NOBODY, CLIENTS } from './players.ts';

const PORT = 22300;

function site(dir, name = '') {
  const options = { cwd: dir, env: { HOME: dir } };
  const label = name ? `${name}/1` : '1';
  const lobby = lobbyAt(join(dir, name, 'state/1'));
  const command = (...args) => run(args, options);
  const log = async () => (await command('logs', label)).stdout;
  const stop = async () => expect((await command('down', label, '--wait')).code).toBe(0);
  return Object.assign(lobby, {
    home: dir,
    command,
    log,
    stop,
    up: () => start(['up'], options),
    type: async (line) => (await command('send', label, line)).stdout,
    async restart() {
      await stop();
      await command('start', label);
      await lobby.idle();
    },
  });
}

/** The running lobby of what `init` writes, after `edit`. */
async function starter(game, edit = () => {}) {
  const lobby = site(scratch());
  await lobby.command('init', game);
  const config = { ...parse(read(lobby.home, 'lobbyring.toml')), port: PORT, lobbies: 1, maxfails: 1 };
  edit(config, lobby.home);
  put(join(lobby.home, 'lobbyring.toml'), stringify(config));
  lobby.up();
  await lobby.idle();
  return lobby;
}

const smallMap = (config) => {
  config.files['openttd.cfg'] += '[game_creation]\nmap_x = 6\nmap_y = 6\n';
};

function asNobody(config, dir) {
  config.command.unshift(...AS_NOBODY);
  mkdirSync(join(dir, 'worlds/1'), { recursive: true });
  for (const path of [dir, join(dir, 'worlds/1')]) chmodSync(path, 0o777);
}

const contents = (dir) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), 'base64')]);

async function failsAndKeeps(lobby, world) {
  const before = contents(world);
  await lobby.command('start', '1');
  await until(async () => (await lobby.command('status')).stdout.includes('could not load its world'));
  await until(async () => JSON.parse((await lobby.command('status', '--json')).stdout).lobbies[0].state === 'failed');
  expect(contents(world)).toEqual(before);
}

test("openttd: an admin's ban and setting outlast a stop, and the config's own still count", async () => {
  const lobby = await starter('openttd', smallMap);
  await lobby.type('ban 127.0.0.1');
  await lobby.type('setting network.max_companies 3');
  await lobby.type('setting network.server_name Other');
  await lobby.restart();
  expect(await lobby.type('banlist')).toContain('1) 127.0.0.1');
  expect(await lobby.type('setting network.max_companies')).toContain("is '3'");
  expect(await lobby.type('setting network.server_name')).toContain("is 'Lobby 1'");
});

test('openttd: a stop does not break into the long save of a large map', async () => {
  const lobby = await starter('openttd', (config) => {
    config.files['openttd.cfg'] += '[game_creation]\nmap_x = 10\nmap_y = 10\n';
  });
  const seed = async () => /Generation Seed: (\d+)/.exec(await lobby.type('getseed'))?.[1];
  const first = await until(seed);
  await lobby.stop();
  expect(await lobby.log()).toMatch(/Saving map\.\.\.\n.*Map successfully saved/);
  await lobby.command('start', '1');
  await lobby.idle();
  expect(await until(seed)).toBe(first);
});

test('openttd: a save whose mod has gone fails the start, and is untouched', async () => {
  // The least that is a NewGRF: a count of its sprites, and then its id and name.
  const sprite = (bytes) => [bytes.length, 0, 0xff, ...bytes];
  const grf = Buffer.from([
    ...sprite([1, 0, 0, 0]),
    ...sprite([8, 8, ...Buffer.from('LR01mod\0\0')]),
    0,
    0,
    0,
    0,
    0,
    0,
  ]);
  let mod;
  const lobby = await starter('openttd', (config, dir) => {
    smallMap(config);
    mod = join(dir, 'worlds/1/newgrf/mod.grf');
    put(mod, grf);
    config.files['openttd.cfg'] += '[newgrf]\nmod.grf = 1\n';
  });
  await lobby.stop();
  writeFileSync(mod, '');
  await failsAndKeeps(lobby, join(lobby.home, 'worlds/1/save'));
  writeFileSync(mod, grf);
  await lobby.command('start', '1');
  await lobby.idle();
});

test('openttd: the game that it was told to save is the one that it loads after a restore', async () => {
  const lobby = await starter('openttd', smallMap);
  await lobby.restart();
  await lobby.type('setting difficulty.vehicle_breakdowns 2');
  expect((await lobby.command('backup', '1')).code).toBe(0);
  const [{ id }] = JSON.parse((await lobby.command('backups', '--json')).stdout);
  await lobby.type('setting difficulty.vehicle_breakdowns 0');
  expect((await lobby.command('restore', '1', id, '--yes')).code).toBe(0);
  await lobby.idle();
  expect(await lobby.type('setting difficulty.vehicle_breakdowns')).toContain("is '2'");
});

test('freeciv: it saves when told, and a save whose ruleset has gone fails the start', async () => {
  const lobby = await starter('freeciv', asNobody);
  expect((await lobby.command('backup', '1')).code).toBe(0);
  await lobby.type('save mine');
  await lobby.stop();
  const saves = join(lobby.home, 'worlds/1/saves');
  const text = execFileSync('xzcat', [join(saves, 'mine.sav.xz')], { encoding: 'utf8' });
  put(join(saves, 'modded.sav'), text.replace(/^rulesetdir=.*/m, 'rulesetdir="gone"'));
  await failsAndKeeps(lobby, saves);
});

test('freeciv: a stop in the middle of a backup tears no save', async () => {
  const lobby = await starter('freeciv', asNobody);
  for (const line of ['set size 40', 'set aifill 20', 'set minplayers 0', 'set timeout 1000', 'start'])
    await lobby.type(line);
  const saves = join(lobby.home, 'worlds/1/saves');
  await until(async () => (await lobby.log()).includes('Game saved as'));
  const backup = lobby.command('backup', '1');
  await until(() => readdirSync(saves).includes('lobbyring.sav.xz'));
  lobby.order('down');
  expect((await backup).code).toBe(0);
  await until(() => !lobby.pid());
  expect(spawnSync('xz', ['-t', ...readdirSync(saves)], { cwd: saves, encoding: 'utf8' }).stderr).toBe('');
  await lobby.restart();
});

test('ddnet: a ban outlasts a stop, and so does its lifting', async () => {
  const lobby = await starter('ddnet', ({ command }) =>
    command.push('bindaddr 127.0.0.1', 'sv_ipv4only 1', 'sv_map dm1'),
  );
  await lobby.type('ban 127.0.0.2 0 rude');
  await lobby.restart();
  expect(await lobby.type('bans')).toMatch(/127\.0\.0\.2.*rude/);
  expect(read(lobby.home, 'state/game/bans-1.cfg')).toContain('127.0.0.2');
  await lobby.type('unban 127.0.0.2');
  await lobby.restart();
  expect(await lobby.type('bans')).toContain('0 ban');
  await joinDdnet(PORT, 'Alice');
  await lobby.players(1);
});

test.each([
  ['quake3', 'banaddr 192.0.2.7', 'listbans'],
  ['wesnoth', 'ban 192.0.2.7 permanent rude', 'bans'],
])('%s: a ban outlasts a stop', async (game, ban, list) => {
  const lobby = await starter(game, ({ command }) => {
    if (game === 'quake3') command.push('+set', 'net_ip', '127.0.0.1', '+set', 'net_enabled', '1');
  });
  await lobby.type(ban);
  await lobby.restart();
  expect(await lobby.type(list)).toContain('192.0.2.7');
});

test.each([
  ['openttd', smallMap, () => CLIENTS.openttd(PORT, 'Alice'), 'banlist'],
  [
    'quake3',
    ({ command }) => command.push('+set', 'net_ip', '127.0.0.1', '+set', 'net_enabled', '1'),
    () => REAL.quake3.client(PORT, '127.0.0.1'),
    'listbans',
  ],
])('%s: kick and ban put a real player out', async (game, edit, dial, list) => {
  // OpenTTD looks a banned address up, and the C library finds none on a machine that has only 127.0.0.1.
  execFileSync('ip', ['address', 'replace', '127.0.0.2/8', 'dev', 'lo']);
  const lobby = await starter(game, edit);
  await dial();
  const named = async () => (await until(() => lobby.stat('status').who[0])).name;
  expect(await lobby.command('kick', '1', await named())).toMatchObject({ code: 0, stderr: '' });
  expect(await lobby.type(list)).not.toContain('127.0.0.1');
  await dial();
  expect(await lobby.command('ban', '1', await named())).toMatchObject({ code: 0, stderr: '' });
  expect(await lobby.type(list)).toContain('127.0.0.1');
});

test('bzflag: a ban in its file keeps a player out', async () => {
  const lobby = await starter('bzflag', (_, dir) =>
    put(join(dir, 'state/1/bans.txt'), '127.0.0.1\nend: 0\nbanner: admin\nreason: rude\n'),
  );
  const player = CLIENTS.bzflag(PORT, 'Alice');
  await until(() => /rude|banned/i.test(player.stdout + player.stderr));
  expect(lobby.stat('status').players).toBe(0);
});

test('a Minetest server is taken over with its script, port and world, and then renamed', async () => {
  const settings = `bind_address = 127.0.0.1\nipv6_server = false\nport = ${PORT}\nmax_users = 4\nserver_name = Old Quarry\n`;
  const script =
    '#!/bin/sh\nMAP=maps/quarry\n/usr/lib/minetest/minetestserver --config my.conf --world $MAP --logfile ""\n';
  const dir = scratch({ 'my.conf': settings, 'start.sh': script });
  const byHand = launch('sh', ['-c', script.replace('/usr', 'exec /usr')], { cwd: dir, env: { HOME: dir } });
  await until(() => byHand.stderr.includes('listening on'));
  const lobby = site(scratch(), 'quarry');
  const { stdout } = await lobby.command('add', 'minetest', 'quarry', '--from', dir);
  expect(stdout).toMatch(/seats {2}4,.*Old Quarry.*world {2}maps\/quarry\n.*is in use/s);
  byHand.child.kill('SIGTERM');
  await byHand.exit;
  const seed = () => /^seed = \d+/m.exec(read(dir, 'maps/quarry/map_meta.txt'))[0];
  const first = seed();
  lobby.up();
  await lobby.idle();
  const player = joinMinetest(PORT, 'Alice');
  await lobby.players(1);
  const renaming = lobby.command('rename', 'quarry', 'pit');
  await until(() => lobby.waits().includes('1 player'));
  player.child.kill('SIGTERM');
  expect((await renaming).code).toBe(0);
  await site(lobby.home, 'pit').idle();
  expect([
    seed(),
    read(dir, 'my.conf'),
    readdirSync(dir)
      .filter((name) => name[0] !== '.')
      .sort(),
  ]).toEqual([first, settings, ['maps', 'my.conf', 'start.sh']]);
});

test('an OpenTTD server with no script is taken over with its port, bans and game', async () => {
  const old = await starter('openttd', (config) => {
    smallMap(config);
    config.files['openttd.cfg'] = config.files['openttd.cfg'].replace('autosave_on_exit = true', '');
  });
  await old.type('ban 192.0.2.7');
  await old.type('setting difficulty.vehicle_breakdowns 2');
  await old.command('quit', '--wait');
  const lobby = site(scratch(), 'trains');
  const { stdout } = await lobby.command('add', 'openttd', 'trains', '--from', join(old.home, 'worlds/1'));
  expect(stdout).toContain(`port   ${PORT}, from openttd.cfg`);
  lobby.up();
  await lobby.idle();
  expect(await lobby.type('banlist')).toContain('192.0.2.7');
  expect(await lobby.type('setting difficulty.vehicle_breakdowns')).toContain("is '2'");
  await CLIENTS.openttd(PORT, 'Alice');
  await lobby.players(1);
});
