import { once } from 'node:events';
import { closeSync, constants, existsSync, readSync, writeFileSync, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import koffi from 'koffi';
import { fifo, lobby, READY, RELAY, ring, scratch, until } from './rig.mjs';

const libc = koffi.load(null);
const inotify = {
  init: libc.func('int inotify_init()'),
  watch: libc.func('int inotify_add_watch(int, const char *, uint32_t)'),
};
const IN_MOVED_TO = 0x80;

const JOIN = '-- BOLT -- Registered player: 1001\n';
const LEAVE = '-- BOLT -- Unregistered player: 1001\n';

/** From writing `down` until the game's death closes a FIFO. `phase` spreads the writes over a peer's polling period. */
export async function controlToSignal(command, phase) {
  const dir = scratch();
  const life = new Socket({ fd: fifo(dir, 'life', constants.O_RDONLY), writable: false }).resume();
  const supervisor = lobby(command, dir, `exec 3>life; ${READY}; exec sleep 600`);
  await until(() => existsSync(join(dir, 'stat/idle')));
  await sleep(300 + phase * 1000);
  const start = performance.now();
  writeFileSync(join(dir, 'spec/down'), '\n');
  await once(life, 'end');
  const elapsed = performance.now() - start;
  await supervisor.exit;
  return elapsed;
}

/** Blocks on inotify. Spinning would take a core from the supervisor, and an event loop would add its own delay. */
function timeUntilFile(dir, name, cause) {
  const fd = inotify.init();
  inotify.watch(fd, dir, IN_MOVED_TO);
  const events = Buffer.alloc(4096);
  const start = performance.now();
  cause();
  while (!events.subarray(0, readSync(fd, events)).includes(`\0${name}\0`));
  const elapsed = performance.now() - start;
  closeSync(fd);
  return elapsed;
}

/** From writing a join until `stat/players` exists. The supervisors take turns, line by line. */
export async function lineToStat(commands, count) {
  const runs = commands.map((command) => {
    const dir = scratch();
    return { dir, say: fifo(dir, 'say'), supervisor: lobby(command, dir, RELAY), samples: [] };
  });
  for (let turn = 0; turn < count; turn++) {
    for (const { dir, say, samples } of runs) {
      await until(() => existsSync(join(dir, 'stat/idle')));
      await sleep(60);
      samples.push(timeUntilFile(join(dir, 'stat'), 'players', () => writeSync(say, JOIN)));
      await sleep(60);
      writeSync(say, LEAVE);
    }
  }
  for (const { say, supervisor } of runs) await supervisor.stop().then(() => closeSync(say));
  return runs.map(({ samples }) => samples);
}

/** From the join that fills lobby 1 until lobby 2's game has run its first command. */
export async function fullToSpawn(count) {
  const dir = scratch();
  const [one, two] = ['1', '2'].map((id) => join(dir, 'state', id));
  const say = fifo(one, 'say');
  const born = new Socket({ fd: fifo(two, 'born'), writable: false });
  const supervisor = ring(
    dir,
    2,
    `[ -p born ] && echo >born; ${RELAY.replace('cat <>say', '$([ -p say ] && echo cat say || echo sleep 600)')}`,
    'capacity = 1\n',
  );
  const samples = [];
  while (samples.length < count) {
    await until(() => existsSync(join(one, 'stat/idle')) && !existsSync(join(two, 'stat/status')));
    await sleep(100);
    const start = performance.now();
    writeSync(say, JOIN);
    await once(born, 'data');
    samples.push(performance.now() - start);
    await until(() => existsSync(join(two, 'stat/idle')));
    writeSync(say, LEAVE);
  }
  born.destroy();
  await supervisor.stop('SIGQUIT');
  return samples;
}
