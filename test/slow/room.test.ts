// Ten games under a budget that fits two or three, while clients come and go for ROOM_MINUTES.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { parse, stringify } from 'smol-toml';
import { expect, onTestFinished, test } from 'vitest';
import { processTree } from '../../src/io/process/proc.ts';
import { HOG, HOG_PROFILE, puppetHost } from '../host/support.ts';
import { alive, put, read, run, start, until } from '../support/harness.ts';
import { seeded } from '../support/random.ts';
import { oob } from '../wire/packets.mjs';
import { REAL } from '../wire/real-games.ts';
import { udp } from '../wire/support.ts';
import { CLIENTS } from './players.ts';

const MINUTES = Number(process.env.ROOM_MINUTES ?? 2);
const BUDGET = 190;
const VISITORS = 4;
/** A game that has room is ready by then, on a loaded machine too. */
const SERVED_WITHIN = 120_000;

/** Any other OpenTTD client founds a company, and the sixteenth is turned away. */
const SPECTATOR = '#255';

/** These take 15 to 25 MB, and would all fit at once. */
const SMALL = { memory: '60MB' };
/** OpenTTD and Minetest grow a lot with their first player. Those with no `memory` go by their measured peaks. */
const GAMES = {
  ddnet: SMALL,
  bzflag: SMALL,
  wesnoth: SMALL,
  openttd: { memory: '85MB', freeze: '5s' },
  minetest: { memory: '180MB' },
  quake3: { freeze: '5s' },
  'stand-in-1': {},
  'stand-in-2': { freeze: '5s' },
  'stand-in-3': {},
  'stand-in-4': {},
};

/** Writes a game's ring, and gives a way to start a client, which gives a way to end it. */
async function configure(host, name, port) {
  const dir = join(host.dir, name);
  const write = (config) =>
    host.write(name, stringify({ ...config, lobbies: 1, port, sleep: '1h', queryinterval: '2s', ...GAMES[name] }));
  if (REAL[name]) {
    const { command, files, client } = REAL[name];
    write({ game: name, command: command('{port}', '127.0.0.1'), workdir: '{dir}', files: files?.('127.0.0.1') ?? {} });
    return () => client(port, '127.0.0.1');
  }
  if (CLIENTS[name]) {
    expect((await run(['init', name], { cwd: dir })).code).toBe(0);
    write(parse(read(dir, 'lobbyring.toml')));
    return async () => (await CLIENTS[name](port, 'Wren', name === 'openttd' ? SPECTATOR : undefined)).end;
  }
  put(join(dir, 'game.toml'), HOG_PROFILE.replace('"1s"', '"20s"'));
  write({ game: './game.toml', command: HOG(15), workdir: '{dir}', listen: ['127.0.0.1:{port}'], query: false });
  const socket = await udp();
  return () => {
    const timer = setInterval(() => socket.send(oob('getchallenge Wren'), port), 500);
    onTestFinished(() => clearInterval(timer));
    return () => [clearInterval(timer), socket.send(oob('disconnect Wren'), port)];
  };
}

/** The resident megabytes of each game that a supervisor runs. */
function sizesUnder(supervisor) {
  const sizes = new Map();
  for (const pid of processTree(supervisor)) {
    const token = /LOBBYRING_RUN=([^\0]+)/.exec(read(`/proc/${pid}/environ`) ?? '')?.[1];
    const size = Number(/^VmRSS:\s+(\d+)/m.exec(read(`/proc/${pid}/status`) ?? '')?.[1] ?? 0) / 1024;
    if (token) sizes.set(token, (sizes.get(token) ?? 0) + size);
  }
  return [...sizes.values()];
}

test('ten games keep to a budget, nobody is put out, and every dial gets a game', {
  timeout: (MINUTES + 15) * 60_000,
}, async () => {
  const host = puppetHost(Object.fromEntries(Object.keys(GAMES).map((name) => [name, ''])), `budget = "${BUDGET}MB"`);
  const games = [];
  for (const [index, name] of Object.keys(GAMES).entries()) {
    rmSync(join(host.dir, name, 'lobbyring.toml'));
    games.push({
      name,
      lobby: host.lobby(`${name}/1`),
      dial: await configure(host, name, 24_600 + 40 * index),
      visits: 0,
    });
  }
  const up = start(['up'], { cwd: host.dir, env: { HOME: host.dir } });
  const most = { megabytes: 0, games: 0, wait: 0, dials: 0 };
  const sampler = setInterval(() => {
    const sizes = sizesUnder(up.pid);
    most.megabytes = Math.max(
      most.megabytes,
      sizes.reduce((sum, size) => sum + size, 0),
    );
    most.games = Math.max(most.games, sizes.length);
  }, 200);
  onTestFinished(() => clearInterval(sampler));
  await until(() => games.every(({ lobby }) => lobby.has('.peaks') && !lobby.has('waiting')), 300_000, 100);

  const random = seeded(10);
  const end = Date.now() + MINUTES * 60_000;
  let remembered = 0;

  async function visit(game) {
    const { lobby, name } = game;
    const isIn = () => lobby.stat('status')?.players > 0;
    const isReady = () => lobby.stat('status')?.ready;
    const mustWait = () => /is left/.test(lobby.stat('waiting') ?? '');
    let hangUp;
    // A client that has been turned away, or has given up, dials again as its player would. One that is slow to start
    // may find that its game has given way again.
    for (let dials = 0; !(hangUp && (await until(isIn, 20_000, 100).catch(() => false))); dials++) {
      const story = up.stderr.split('\n').filter((line) => line.includes(`Z ${name}:`));
      expect(dials, story.slice(-30).join('\n')).toBeLessThan(5);
      void hangUp?.();
      const began = Date.now();
      hangUp = await game.dial();
      await until(() => isReady() || mustWait(), SERVED_WITHIN, 100);
      if (!isReady()) {
        // The client is ended, so that only the remembered dial can start the game.
        remembered++;
        void hangUp();
        hangUp = undefined;
        await until(isReady, 10 * 60_000, 100);
      }
      most.wait = Math.max(most.wait, Date.now() - began);
      most.dials = Math.max(most.dials, dials + 1);
    }
    const pid = lobby.pid();
    for (const leaves = Date.now() + 5000 + random() * 10_000; Date.now() < leaves; await setTimeout(200)) {
      expect([name, lobby.pid(), alive(pid), lobby.stat('status').state]).toEqual([
        name,
        pid,
        true,
        expect.stringMatching(/occupied|match/),
      ]);
    }
    await hangUp();
    await until(() => !isIn(), SERVED_WITHIN, 100);
    game.visits++;
  }

  await Promise.all(
    Array.from({ length: VISITORS }, async () => {
      for (;;) {
        const owed = games.filter(({ visits, taken }) => visits === 0 && !taken);
        const among = owed.length > 0 ? owed : games.filter(({ taken }) => !taken);
        if (owed.length === 0 && Date.now() > end) return;
        const game = among[Math.floor(random() * among.length)];
        game.taken = true;
        await visit(game);
        game.taken = false;
        await setTimeout(random() * 5000);
      }
    }),
  );

  const evictions = up.stderr.match(/stopped: another game needs its memory/g).length;
  const peaks = games.map(
    ({ name, lobby, visits }) => `${name} ${lobby.stat('.peaks').at(-1).bytes / 2 ** 20} MB, ${visits} visits`,
  );
  console.log(JSON.stringify({ minutes: MINUTES, budget: BUDGET, most, evictions, remembered, peaks }, null, 1));
  expect(most.megabytes).toBeLessThanOrEqual(BUDGET);
  expect([most.games <= 3, remembered > 0, evictions > 10]).toEqual([true, true, true]);
  expect(up.stderr).not.toMatch(/unexpected fault|problem:|the game crashed/);
});
