// Each awkward name, password and path is given to a real server and read back from it, or else it must be refused.
import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse, stringify } from 'smol-toml';
import teeworldsClient from 'teeworlds';
import { describe, expect, test } from 'vitest';
import { fillCommand } from '../../src/setup/config/command-line.ts';
import { writeFiles } from '../../src/setup/config/files.ts';
import { placeholdersOf } from '../../src/setup/config/lobby.ts';
import { ringFrom, withValuesChecked } from '../../src/setup/config/ring.ts';
import { starterConfig } from '../../src/setup/config/starter.ts';
import { loadGame } from '../../src/setup/games/load.ts';
import { launch, put, read, scratch, start, until } from '../support/harness.ts';
import { lobbyAt } from '../support/puppet.ts';
import { AS_NOBODY, CLIENTS } from './players.ts';

const PORT = 22360;

// biome-ignore format: it is a list
const VALUES = [
  '+Kx93', 'a+b', 'a + b', '-x', 'end\\', 'a\\\\b\\n', '\\"', 'say "hi"', '"', "it's", 'a;quit', 'a; quit', '#1', 'a //b', 'a//b', 'a/*b*/',
  ' a  b ', '100%s', '$HOME `id`', '^1red^', '[a] (b) @c', '{{x}} <a>&|*?=:,~!', 'é ü', '日本語😀', 'None', '0', 'a\tb', 'a\nquit',
  ...[31, 32, 33, 79, 80, 127, 128, 200, 255, 256].map((length) => 'x'.repeat(length)),
];
const PATHS = [
  'my games',
  'c++',
  'c + d',
  'a;b',
  "it's",
  'a"b',
  'a\\b',
  '#1',
  '$HOME',
  '100%s',
  'é日本',
  '<a>&^[b]',
  '*',
  'p'.repeat(90),
];

const after = (text, pattern) => [...text.matchAll(pattern)].map(([, value]) => value);
const ready = (server, pattern) => until(() => pattern.test(server.stdout + server.stderr));

async function typed(server, lines, pattern) {
  const found = () => after(server.stdout + server.stderr, pattern);
  for (const [index, line] of lines.entries()) {
    server.child.stdin.write(`${line}\n`);
    await until(() => found().length > index);
  }
  return found();
}

const teeworlds = (more) => ({
  more: [...more, 'sv_name', 'password'],
  old: ['sv_name "{name}"', 'password "{password}"'],
  async ask(server, dir) {
    await ready(server, /server\]?: version/);
    const [name, password] = after(server.stdout, /Value: (.*)\n/g);
    if (more.length > 0) await until(() => existsSync(join(dir, 'stat/.run/stdin')));
    return { name, password };
  },
});

/** `old` is how release 1.1's `init` passed the values, and `ask` gives them as the server has them. */
const GAMES = {
  ddnet: teeworlds(['sv_map dm1']),
  teeworlds: teeworlds([]),
  quake3: {
    old: [
      '+set',
      'fs_homepath',
      '{dir}/home',
      '+set',
      'sv_hostname',
      '{name}',
      '+set',
      'g_password',
      '{password}',
      '+map',
      'oa_dm1',
    ],
    more: ['+set', 'bot_enable', '0', '+set', 'vm_game', '0'],
    async ask(server, dir) {
      await ready(server, /InitGame/);
      const [name, password, home] = await typed(
        server,
        ['sv_hostname', 'g_password', 'fs_homepath'],
        /" is:"(.*?)\^7"/g,
      );
      expect(resolve(dir, 'home', home)).toBe(join(dir, 'home'));
      return { name, password };
    },
  },
  cube2: {
    old: ['-n{name}', '-y{password}'],
    // The operator's own lines stay in the merged file.
    files: {
      'server-init.cfg':
        'serverdesc $serverdesc\nserverpass $serverpass\necho NAME $serverdesc END\necho PASS $serverpass END\n',
    },
    async ask(server) {
      await ready(server, /dedicated server started/);
      const [name, password] = after(server.stdout, /(?:NAME|PASS) (.*) END\n/g);
      return { name, password };
    },
  },
  openttd: {
    async ask(server) {
      await ready(server, /Map generated/);
      const lines = ['setting network.server_name', 'setting network.server_password'];
      const [name, password] = await typed(server, lines, /Current value for '.*?' is '(.*)'/g);
      return { name, password };
    },
  },
  bzflag: {
    async ask(server) {
      await ready(server, /listening on/);
      const client = CLIENTS.bzflag(PORT, 'Alice');
      await ready(client, /BZFlag server.*\n.*SERVER.*\n/s);
      client.end();
      return { name: after(client.stdout, /\[SERVER->\] (.*)\n/g)[1] };
    },
  },
  minetest: {
    async ask(server, _, workdir) {
      await ready(server, /listening on/);
      expect(existsSync(join(workdir, 'world/world.mt'))).toBe(true);
      return {};
    },
  },
  freeciv: { before: AS_NOBODY, ask: (server) => ready(server, /Now accepting/).then(() => ({})) },
  wesnoth: { ask: (server) => until(() => server.stderr.includes('server:')).then(() => ({})) },
};

function configOf(game, release) {
  const program = { minetest: 'minetestserver', wesnoth: 'wesnothd-1.16' }[game];
  const data = { ...parse(starterConfig(loadGame(game, '.'), game, { port: PORT, program })), lobbies: 1 };
  const { old, more = [], before = [] } = GAMES[game];
  if (release === 'this') return { ...data, command: [...before, ...data.command, ...more] };
  const command = data.command.filter((word) => !/^(-f|\+exec)$|\.cfg$/.test(word));
  return { ...data, files: {}, command: [...command, ...old, ...more] };
}

const STARTERS = Object.entries(GAMES).flatMap(([game, { old }]) => [[game, 'this'], ...(old ? [[game, '1.1']] : [])]);

describe.each(STARTERS)('%s, as %s release starts it', (game, release) => {
  const { ask, files = {} } = GAMES[game];

  test('every value arrives whole, or is refused by its key', { timeout: 600_000 }, async () => {
    const root = scratch();
    chmodSync(root, 0o755);
    const base = configOf(game, release);
    const load = (more) =>
      withValuesChecked(ringFrom({ path: join(root, 'lobbyring.toml'), data: { ...base, ...more } })).lobbies[0];
    const accepted = (key, values) =>
      values.filter((value) => {
        try {
          return load({ [key]: value });
        } catch (error) {
          expect(error.message).toMatch(
            new RegExp(`\\b${key}\\}? (has ["'].+["']|has a line|is \\d+ bytes|is set but)`),
          );
          return false;
        }
      });
    const uses = (key) => JSON.stringify(base).includes(`{${key}}`);
    const names = uses('name') ? accepted('name', VALUES) : [];
    const passwords = accepted('password', VALUES);
    const dirs = accepted('dir', PATHS);
    expect(dirs.length).toBeGreaterThan(5);
    if (uses('name')) expect(names.length).toBeGreaterThan(15);
    if (uses('password')) expect(passwords.length).toBeGreaterThan(12);
    else expect(passwords).toEqual([]);

    for (let turn = 0; turn < Math.max(names.length, passwords.length, dirs.length); turn++) {
      const given = { name: names[turn] ?? 'Den', password: passwords[turn] ?? '', dir: dirs[turn] ?? `plain${turn}` };
      const lobby = load(given);
      const { dir } = lobby.ring;
      for (const path of [lobby.cwd, join(dir, 'stat/.run')]) mkdirSync(path, { recursive: true });
      for (const [name, text] of Object.entries(files)) put(join(dir, name), text);
      const values = placeholdersOf(lobby);
      writeFiles(lobby.files, lobby.cwd, values, lobby.game);
      const [program, ...args] = fillCommand('command', lobby.exe, values, lobby.game);
      const server = launch(program, args, { cwd: lobby.cwd, env: { ...lobby.env, HOME: root } });
      const found = await ask(server, dir, lobby.cwd).catch((error) => ({
        error: `${error} ${server.stdout.slice(-900)}${server.stderr.slice(-900)}`,
      }));
      expect.soft(found, JSON.stringify(given)).toEqual({
        name: uses('name') ? lobby.session : undefined,
        password: uses('password') ? given.password : undefined,
      });
      server.child.kill('SIGKILL');
      await server.exit;
      if (found.error) break;
    }
  });
});

describe('under up, only a client that has the password gets in', () => {
  async function locked(data) {
    const cwd = scratch({ 'lobbyring.toml': stringify(data) });
    const lobby = lobbyAt(join(cwd, 'state/1'));
    start(['up'], { cwd, env: { HOME: cwd } });
    const pid = await lobby.idle();
    expect(lobby.has('locked')).toBe(true);
    return Object.assign(lobby, { commandLine: read(`/proc/${pid}/cmdline`) });
  }

  test.each(['this', '1.1'])('DDNet, as %s release starts it', async (release) => {
    const password = 'Kx93"; #\\';
    const config = configOf('ddnet', release);
    const lobby = await locked({ ...config, password, command: config.command.slice(0, -2) });
    const knock = (password) => {
      const client = new teeworldsClient.Client('127.0.0.1', PORT, 'Alice', { password });
      client.connect();
      return new Promise((resolve) => client.on('disconnect', resolve).on('connected', () => resolve(client)));
    };
    for (const wrong of ['', password.slice(0, -1)]) expect(await knock(wrong)).toMatch(/wrong password/i);
    const alice = await knock(password);
    await lobby.players(1);
    await alice.Disconnect();
    expect(lobby.commandLine.includes('Kx93')).toBe(release === '1.1');
  });

  test('OpenArena', async () => {
    const password = "+Kx93 //!#$&'()*,-.:<=>?@[]^_`{|}~";
    const lobby = await locked({ ...configOf('quake3', 'this'), password });
    const knock = (password) => {
      const home = scratch({ 'baseoa/mine.cfg': `setu password "${password}"\n` });
      const settings = `fs_homepath ${home},com_standalone 1,net_port ${PORT + 20},s_initsound 0,r_mode 0,r_norefresh 1,com_maxfps 20,cl_motd 0`;
      const args = `${settings.replace(/^|,/g, ' +set ')} +exec mine.cfg +connect 127.0.0.1:${PORT}`.trim().split(' ');
      return launch('openarena', args, { env: { HOME: home, SDL_VIDEODRIVER: 'offscreen' } });
    };
    const stranger = knock('');
    await ready(stranger, /Invalid password/);
    stranger.child.kill('SIGKILL');
    knock(password);
    await lobby.players(1);
    expect(lobby.commandLine).not.toContain('Kx93');
  });
});
