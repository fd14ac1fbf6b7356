// Asking, waking and freezing, over the soak's stand-in game.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { constants, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { stringify } from 'smol-toml';
import { watchFamilies } from './idle.mjs';
import { fifo, freePorts, isPaused, LOBBYRING, launch, outOfBand, scratch, statusOf, until } from './rig.mjs';

const soak = (file) => fileURLToPath(new URL(`../soak/${file}`, import.meta.url));

/** `up` over one lobby. In `script`, "$@" is the game. */
async function standIn(settings, script = 'exec "$@"', dir = scratch()) {
  const port = await freePorts();
  const command = ['/bin/sh', '-c', script, '-', process.execPath, soak('game.mjs'), '{port}', '{capacity}'];
  const config = { game: soak('game.toml'), command, workdir: '{dir}', lobbies: 1, port, listen: ['127.0.0.1:{port}'] };
  writeFileSync(join(dir, 'lobbyring.toml'), stringify({ ...config, ...settings }));
  const socket = createSocket('udp4').unref();
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  const send = (text) => socket.send(outOfBand(text), port, '127.0.0.1');
  return {
    ...launch([...LOBBYRING, 'up'], dir),
    send,
    status: () => statusOf(dir),
    reaches: (state) => until(() => statusOf(dir).state === state),
    /** The time until the game's reply. */
    async request(text) {
      const start = performance.now();
      send(text);
      await once(socket.ref(), 'message');
      socket.unref();
      return performance.now() - start;
    },
  };
}

/** From writing `down`, through the question to the game, until a signal ends the `sleep` that holds a FIFO. */
export async function controlToQueriedSignal(count) {
  const samples = [];
  while (samples.length < count) {
    const dir = scratch();
    const home = join(dir, 'state/1');
    mkdirSync(home, { recursive: true });
    const life = new Socket({ fd: fifo(home, 'life', constants.O_RDONLY), writable: false }).resume();
    const lobby = await standIn({}, 'exec "$@" 3>life', dir);
    await until(() => lobby.status().query?.state === 'answers');
    await sleep(300);
    const start = performance.now();
    writeFileSync(join(home, 'spec/down'), '\n');
    await once(life, 'end');
    samples.push(performance.now() - start);
    await lobby.stop();
  }
  return samples;
}

/** From sending a join to a sleeping ring until its game has run its first command. */
export async function packetToSpawn(count) {
  const dir = scratch();
  const born = new Socket({ fd: fifo(join(dir, 'state/1'), 'born'), writable: false }).resume();
  const lobby = await standIn({ sleep: '100ms' }, 'echo >born; exec "$@"', dir);
  const samples = [];
  while (samples.length < count) {
    await lobby.reaches('asleep');
    await sleep(200);
    const start = performance.now();
    lobby.send('getchallenge Wren');
    await once(born, 'data');
    samples.push(performance.now() - start);
    // A wake that brings nobody would put off the next sleep.
    await until(() => lobby.status().ready);
    await lobby.request('getchallenge Wren');
    await until(() => lobby.status().players === 1);
    await lobby.request('disconnect Wren');
  }
  born.destroy();
  await lobby.stop();
  return samples;
}

/** From sending a join until the game's own reply: so the thaw, and then what a running game takes too. */
export async function packetToThaw(count) {
  // A thawed game runs for some seconds, so several take turns.
  const lobbies = [];
  while (lobbies.length < Math.min(count, 10)) {
    lobbies.push(await standIn({ freeze: '100ms' }));
    await lobbies.at(-1).reaches('frozen');
  }
  const samples = { frozen: [], running: [] };
  while (samples.frozen.length < count) {
    const lobby = lobbies[samples.frozen.length % lobbies.length];
    await until(() => lobby.status().state === 'frozen' && isPaused(lobby.status().pid));
    await sleep(200);
    samples.frozen.push(await lobby.request('getchallenge Wren'));
    await sleep(100);
    samples.running.push(await lobby.request('getchallenge Vole'));
    for (const name of ['Wren', 'Vole']) await lobby.request(`disconnect ${name}`);
  }
  for (const lobby of lobbies) await lobby.stop();
  return samples;
}

/** A ring of three that is asleep, and one whose game is frozen, through the same minute. */
export async function restingCosts(watch) {
  const rings = [];
  for (const [state, settings] of [
    ['asleep', { sleep: '1s' }],
    ['frozen', { wake: true, freeze: '1s' }],
  ]) {
    const ring = await standIn({ ...settings, lobbies: 3, port: await freePorts(3) });
    await ring.reaches(state);
    rings.push(ring);
  }
  const [asleep, frozen] = await Promise.all(rings.map((ring) => watchFamilies([ring], watch)));
  return { asleep, frozen };
}

/** A host of games under a budget, once each has run and gone to sleep. */
async function sleepingHost(count) {
  const dir = scratch();
  const names = Array.from({ length: count }, (_, index) => `game-${index + 1}`);
  const command = [process.execPath, soak('game.mjs'), '{port}', '{capacity}'];
  writeFileSync(join(dir, 'lobbyring.toml'), stringify({ rings: names, budget: '150MB' }));
  for (const name of names) {
    const config = { game: soak('game.toml'), command, workdir: '{dir}', listen: ['127.0.0.1:{port}'], sleep: '1s' };
    mkdirSync(join(dir, name));
    writeFileSync(join(dir, name, 'lobbyring.toml'), stringify({ ...config, port: await freePorts() }));
  }
  const supervisor = launch([...LOBBYRING, 'up'], dir);
  const hasSlept = (name) => ['.peaks', 'asleep'].every((file) => existsSync(join(dir, name, 'state/1/stat', file)));
  await until(() => names.every(hasSlept), 100);
  return supervisor;
}

/** One sleeping game and ten, through the same minute. */
export async function sleepingCosts(watch) {
  const hosts = [await sleepingHost(1), await sleepingHost(10)];
  return Promise.all(hosts.map((host) => watchFamilies([host], watch)));
}
