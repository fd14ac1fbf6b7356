// node bench/soak.mjs [--seconds 1200] [--seed 1] [--lobbies 16]
// A ring under a churning crowd, with games and supervisors killed and links broken. Exits 1 if anything was lost.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { audit, isAlive } from './soak/audit.mjs';
import { LOBBYRING, until } from './supervisor/rig.mjs';

const number = (fallback) => ({ type: 'string', default: String(fallback) });
const { values } = parseArgs({ options: { seconds: number(1200), seed: number(1), lobbies: number(16) } });
const [seconds, lobbies, CAPACITY] = [Number(values.seconds), Number(values.lobbies), 3];
/** What compiled code and caches may still add once a supervisor has seen a whole wave. */
const HEAP_TOLERANCE_KB = 1024;

let seed = Number(values.seed) * 7919 + 1;
function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}
const pick = (list) => list[Math.floor(random() * list.length)];
const here = (file) => fileURLToPath(new URL(file, import.meta.url));

const dir = mkdtempSync(join(tmpdir(), 'lobbyring-soak-'));
const homes = Array.from({ length: lobbies }, (_, index) => join(dir, 'state', String(index + 1)));
writeFileSync(
  join(dir, 'lobbyring.toml'),
  `game = "snapshot-vr"
command = ${JSON.stringify([process.execPath, here('soak/game.mjs')])}
workdir = "{dir}"
env = { SOAK_HOME = "{dir}" }
lobbies = ${lobbies}
capacity = ${CAPACITY}
minuptime = "1s"
timeout = "3s"
brake = "1s"
admintimeout = "0"
`,
);
const log = openSync(join(dir, 'up.log'), 'a');
const flags = ['--expose-gc', `--import=${here('soak/probe.mjs')}`];
const startUp = () =>
  spawn(process.execPath, [...flags, LOBBYRING[1], 'up'], { cwd: dir, stdio: ['ignore', log, log] });
let up = startUp();

function statuses() {
  return homes.map((home) => {
    try {
      return { home, ...JSON.parse(readFileSync(join(home, 'stat/status'), 'utf8')) };
    } catch {
      return { home };
    }
  });
}

const crowd = new Map();
const counts = { joins: 0, gameKills: 0, supervisorKills: 0, doubleKills: 0, brokenLinks: 0, orders: 0, widest: 0 };

function arrive() {
  const seated = (home) => [...crowd.values()].filter((other) => other === home).length;
  const open = statuses().find(({ home, ready }) => ready && seated(home) < CAPACITY);
  if (!open) return;
  const socket = connect(join(open.home, 'door'), () => counts.joins++);
  crowd.set(
    socket
      .on('error', () => {})
      .on('close', () => crowd.delete(socket))
      .resume(),
    open.home,
  );
}

const runningGame = () => pick(statuses().filter(({ pid, state }) => pid && state !== 'stopping' && isAlive(pid)))?.pid;

function signal(pid, name) {
  try {
    if (pid) process.kill(pid, name);
  } catch {
    // It was stopped just then.
  }
}

/** Games are not killed until the next supervisor has them: output that nobody has read dies with its game. */
async function killSupervisor(alsoGame) {
  signal(alsoGame, 'SIGSTOP');
  if (alsoGame) await sleep(500);
  up.kill('SIGKILL');
  await once(up, 'exit');
  signal(alsoGame, 'SIGKILL');
  await sleep(random() * 1500);
  const lives = () => readFileSync(join(dir, 'up.log'), 'utf8').split('running a ring').length;
  const before = lives();
  up = startUp();
  await until(() => lives() > before, 50);
}

const MISHAPS = {
  gameKills: () => signal(runningGame(), 'SIGKILL'),
  brokenLinks() {
    const link = join(pick(homes), 'spec/peer');
    rmSync(link, { force: true });
    if (random() < 0.6 && !existsSync(link))
      symlinkSync(pick(['../../nowhere', `../../${1 + Math.floor(random() * lobbies)}/stat`]), link);
  },
  orders: () => writeFileSync(join(pick(statuses().filter(({ pid }) => pid))?.home ?? homes[0], 'spec/restart'), '\n'),
  supervisorKills: () => killSupervisor(undefined),
  doubleKills: () => killSupervisor(runningGame()),
};

/** The crowd swells past the ring's size and ebbs again, with players changing all the while. */
async function waves(duration, mishaps) {
  const start = Date.now();
  const period = duration / Math.max(1, Math.round(duration / 100_000));
  const over = () => Date.now() - start >= duration;
  const trouble = (async () => {
    for (let turn = 0; !over(); turn++) {
      await sleep(random() * Math.min(6000, duration / 8));
      const name = turn < mishaps.length ? mishaps[turn] : pick(mishaps);
      await MISHAPS[name]();
      counts[name]++;
    }
  })();
  for (; !over(); await sleep(50)) {
    const wanted = 1.2 * lobbies * CAPACITY * Math.sin((Math.PI * ((Date.now() - start) % period)) / period);
    if (crowd.size < wanted) arrive();
    if (crowd.size > wanted + 1 || random() < 0.05) pick([...crowd.keys()])?.destroy();
    counts.widest = Math.max(counts.widest, statuses().filter(({ pid }) => pid).length);
  }
  await trouble;
}

/** Sends everyone home, waits for the ring to shrink, and reads what the supervisor still holds. */
async function atRest() {
  for (const socket of crowd.keys()) socket.destroy();
  const shape = () =>
    statuses()
      .flatMap(({ state, pid }) => (state ? `${state} ${pid}` : []))
      .join();
  for (;;) {
    await until(() => /^idle \d+$/.test(shape()), 100);
    const before = shape();
    rmSync(join(dir, 'probe.json'), { force: true });
    up.kill('SIGURG');
    await until(() => existsSync(join(dir, 'probe.json')), 200);
    const descriptors = readdirSync(`/proc/${up.pid}/fd`).length;
    if (shape() === before) return { descriptors, ...JSON.parse(readFileSync(join(dir, 'probe.json'), 'utf8')) };
  }
}

// A new supervisor starts with no leak, so the last one lives through the whole second half.
const lasting = ['gameKills', 'brokenLinks', 'orders'];
await until(() => statuses()[0].ready);
await waves(seconds * 500, ['supervisorKills', 'doubleKills', ...lasting]);
await waves(seconds * 250, lasting);
const early = await atRest();
await waves(seconds * 250, lasting);
const late = await atRest();
up.kill('SIGTERM');
const [exitCode] = await once(up, 'exit');

const { leaked, ...found } = audit(homes);
for (const pid of leaked) signal(pid, 'SIGKILL');
const result = {
  ...counts,
  ...found,
  leakedProcesses: leaked.length,
  leakedDescriptors: late.descriptors - early.descriptors,
  heapGrowthKB: Math.round((late.live - early.live) / 1024),
  rssGrowthKB: Math.round((late.rss - early.rss) / 1024),
  faults: readFileSync(join(dir, 'up.log'), 'utf8').split(/unexpected fault|this is a bug/).length - 1,
  exitCode,
};
console.log(JSON.stringify(result, null, 2));
const failures = [found.breaches, found.lostMatches, leaked.length, result.leakedDescriptors, result.faults, exitCode];
if (failures.some(Boolean) || result.heapGrowthKB > HEAP_TOLERANCE_KB) {
  console.error(`The soak failed. Its ring is kept in ${dir}`);
  process.exitCode = 1;
} else {
  rmSync(dir, { recursive: true });
}
