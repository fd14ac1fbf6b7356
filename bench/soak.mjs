// node bench/soak.mjs [--seconds 1200] [--seed 1] [--lobbies 4] [--sabotage]
// A host of three rings and three worlds, which are played, backed up and updated while everything that can go wrong does.
// The games, their makers, the players and the steps of the clock are simulated. Exits 1 if anything was lost.
import './soak/namespace.mjs';
import { createSocket } from 'node:dgram';
import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { audit } from './soak/audit.mjs';
import { CAPACITY, Host } from './soak/host.mjs';
import { Keeper } from './soak/keeper.mjs';
import { Player } from './soak/player.mjs';
import { sabotagePlayers, sabotageRemains, sabotageWorlds } from './soak/sabotage.mjs';
import { isAlive, isPaused, outOfBand, signal } from './supervisor/rig.mjs';

const number = (fallback) => ({ type: 'string', default: String(fallback) });
const { values } = parseArgs({
  options: {
    seconds: number(1200),
    seed: number(1),
    lobbies: number(4),
    sabotage: { type: 'boolean' },
  },
});
const [seconds, size] = [Number(values.seconds), Number(values.lobbies)];
/** What compiled code and caches may still add once a supervisor has seen a whole wave. */
const HEAP_TOLERANCE_KB = 1024;
const AUDITED = [
  'cutOff',
  'unansweredJoins',
  'lostWorlds',
  'badBackups',
  'badBuilds',
  'lostMatches',
  'lostVisits',
  'leakedProcesses',
  'leakedFiles',
];
const WAVE = 30_000;
const HOUR = 3_600_000;
const KNOCK = 'a player has dialled it';

let seed = Number(values.seed) * 7919 + 1;
function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}
const pick = (list) => list[Math.floor(random() * list.length)];

const host = new Host(size);
const keepers = host.worlds.map((lobby) => new Keeper(host, lobby));
const spares = host.lobbies.filter(({ spare }) => spare);
const inService = () => host.ringed.filter((lobby) => lobby.inService);
const crowd = new Set();
const accounts = [];
const killed = new Set();
const seen = { freezes: 0, junkPackets: 0, wokenByJunk: 0, waitsForMemory: 0, overBudget: 0 };
const done = {};

function tally(name) {
  done[name] = (done[name] ?? 0) + 1;
}

/** Most take the first free seat of a ring, and the rest dial whichever address they remember. */
function arrive() {
  const any = pick(inService());
  const hasSeat = (lobby) => [...crowd].filter((player) => player.lobby === lobby).length < CAPACITY;
  const first = inService().find((lobby) => lobby.ring === any.ring && hasSeat(lobby));
  dial(random() < 0.7 ? (first ?? any) : any);
}

function dial(lobby) {
  const player = new Player(`P${accounts.length}`, lobby, random() < 0.25 ? pick(['join', 'leave']) : 'none');
  accounts.push(player.account);
  crowd.add(player);
  player.done.then(() => crowd.delete(player));
  return player;
}

/** One player's short stay in a world. `meanwhile` is given their name once they are in. */
async function visit(lobby, meanwhile = () => sleep(300 + random() * 2000)) {
  const player = dial(lobby);
  const { account } = player;
  await host.until(() => account.pid || account.end);
  if (account.pid) await meanwhile(account.name);
  player.leaving = true;
  await player.done;
}

/** What is done to a world. Each is given its keeper, and whether to use a command or the web. */
const CHORES = {
  goodBuilds: (keeper, by) => keeper.update(by, 'good', () => visit(keeper.lobby)),
  brokenBuilds: (keeper, by) => keeper.update(by, 'broken', () => visit(keeper.lobby)),
  corruptBuilds: (keeper, by) => keeper.update(by, 'corrupt'),
  async askedBackups(keeper, by) {
    let backedUp;
    await visit(keeper.lobby, () => {
      backedUp = keeper.backup(by);
      return Promise.race([backedUp, sleep(3000)]);
    });
    await backedUp;
  },
  askedRestores: (keeper) => keeper.restore(pick, () => visit(keeper.lobby)),
  moderations: ({ lobby }) =>
    visit(lobby, async (player) => {
      const [action, input] = pick([['say', { text: 'Be kind' }], ['restart'], ['kick', { player }]]);
      await Promise.race([host.web.act(lobby.ring, action, input), sleep(3000)]);
    }),
};
/** What each world begins with, so that even a short soak has the chief of them. */
const FIRST_CHORES = { smp: [['brokenBuilds', 'command']], farm: [['goodBuilds']], mine: [['askedRestores']] };

async function tend(keeper, isOver) {
  const first = FIRST_CHORES[keeper.lobby.ring];
  while (first.length > 0 || !isOver()) {
    const [name, by = pick(['command', 'web'])] = first.shift() ?? [pick(Object.keys(CHORES))];
    host.remark(`${name} at ${keeper.lobby.ring}`);
    await CHORES[name](keeper, by);
    tally(name);
    await sleep(random() * 2000);
  }
}

/** Players come to a world whatever is being done to it. */
async function frequent({ lobby }, isOver) {
  for (await sleep(random() * 2000); !isOver(); await sleep(random() * Math.min(8000, seconds * 100)))
    await visit(lobby);
}

/** Runs from the first start to the last. */
async function watchWorlds(isOver) {
  for (let waiting = []; !isOver(); await sleep(100)) {
    const before = waiting;
    waiting = host.worlds.filter((lobby) => existsSync(join(lobby.home, 'stat/waiting')));
    seen.waitsForMemory += waiting.filter((lobby) => !before.includes(lobby)).length;
    // Twice, since the first may have ended before the last was looked at.
    if ([...keepers, ...keepers].every(({ pid }) => pid)) seen.overBudget++;
    for (const keeper of keepers) {
      keeper.readBackups();
      await keeper.vouch(killed);
    }
  }
}

const scanner = createSocket('udp4').unref();
function scan({ port }) {
  const noise = () => Buffer.from(Array.from({ length: random() * 200 }, () => random() * 256));
  for (let count = 0; count < 20; count++, seen.junkPackets++) {
    const text = pick(['getinfo scan', 'getstatus', 'TSource Engine Query\0', 'rcon', undefined, undefined]);
    scanner.send(text ? outOfBand(text) : noise(), port, '127.0.0.1');
  }
}

/** Chooses a running game, whose players are from now on not the supervisor's to answer for. */
async function doomGame() {
  const running = host.ringed.map((lobby) => host.status(lobby));
  const pid =
    (random() < 0.4 && (await pick(keepers).pauseWhole())) ||
    pick(running.filter(({ pid, state }) => pid && state !== 'stopping' && isAlive(pid)))?.pid;
  host.remark(`dooms ${pid}`);
  killed.add(pid);
  return pid;
}

/** Games are not killed until the next supervisor has them: output that nobody has read dies with its game. */
async function killSupervisor(alsoGame) {
  // The thaw of a frozen game undoes the pause.
  for (let still = !alsoGame; !still; still = isPaused(alsoGame) || !isAlive(alsoGame)) {
    signal(alsoGame, 'SIGSTOP');
    await sleep(1000);
  }
  await host.restart(() => {
    signal(alsoGame, 'SIGKILL');
    return sleep(random() * 1500);
  });
}

const MISHAPS = {
  gameKills: async () => signal(await doomGame(), 'SIGKILL'),
  async choreKills() {
    for (let looks = 0; looks < 20 && host.chores().length === 0; looks++) await sleep(100);
    const { pid, command = 'none' } = pick(host.chores()) ?? {};
    host.remark(`kills ${command}`);
    signal(pid, 'SIGKILL');
  },
  fullDisks: () =>
    (keepers.find(({ pid }) => pid && random() < 0.7) ?? pick(keepers)).fillDisk(
      1000 + random() * Math.min(6000, seconds * 50),
    ),
  reloads: () => host.reload(pick(spares), random() < 0.5),
  clockSteps: () => host.setClock(Math.round((random() - 0.5) * 2 * pick([5000, HOUR, 48 * HOUR]))),
  orders: () => host.order('restart', pick(inService())),
  brokenLinks() {
    const link = join(pick(inService()).home, 'spec/peer');
    const target = pick(['../../nowhere', `../../${1 + Math.floor(random() * size)}/stat`, undefined]);
    rmSync(link, { force: true });
    try {
      if (target) symlinkSync(target, link);
    } catch {
      // It has been mended already.
    }
  },
  supervisorKills: () => killSupervisor(undefined),
  doubleKills: async () => killSupervisor(await doomGame()),
};

/** The crowd swells past the host's size and ebbs to nothing, with players changing all the while. */
async function waves(duration, mishaps) {
  const start = performance.now();
  const elapsed = () => performance.now() - start;
  const period = duration / Math.max(1, Math.round(duration / WAVE));
  let over = false;
  // Each mishap comes at least once, however long that takes.
  async function trouble() {
    for (let turn = 0; turn < mishaps.length || elapsed() < duration; turn++) {
      await sleep(random() * Math.min(4000, duration / 6));
      const name = mishaps[turn] ?? pick(mishaps);
      host.remark(name);
      await MISHAPS[name]();
      tally(name);
    }
    over = true;
  }
  async function churn() {
    for (let frozen = []; !over; await sleep(100)) {
      const wanted = 1.1 * 3 * size * CAPACITY * Math.sin((Math.PI * elapsed()) / period) ** 4;
      const staying = [...crowd].filter(({ leaving, lobby }) => !leaving && !lobby.mirror);
      if (staying.length < Math.floor(wanted) || random() < 0.05) arrive();
      const goes = staying.length > wanted || random() < 0.1 ? pick(staying) : undefined;
      if (goes) goes.leaving = true;
      if (random() < 0.3) scan(pick(host.lobbies));
      const before = frozen;
      frozen = host.lobbies.filter((lobby) => host.status(lobby).state === 'frozen');
      seen.freezes += frozen.filter((lobby) => !before.includes(lobby)).length;
    }
  }
  const isOver = () => over || elapsed() > duration;
  const upkeep = keepers.flatMap((keeper) => [tend(keeper, isOver), frequent(keeper, isOver)]);
  await Promise.all([trouble(), churn(), ...upkeep]);
}

/** The world that freezes may have given its memory to another, and is then woken. */
async function comeToRest() {
  const freezing = host.worlds.at(-1);
  const hasGivenWay = () => host.status(freezing).state === 'asleep';
  for (;;) {
    await host.until(() => hasGivenWay() || (host.restingShape() && host.chores().length === 0));
    if (!hasGivenWay()) return;
    await visit(freezing, () => {});
  }
}

/** Sends everyone home, waits for the host to shrink, and reads what the supervisor still holds. */
async function atRest() {
  host.remark('everyone goes home');
  for (const player of crowd) player.leaving = true;
  await host.until(() => crowd.size === 0);
  for (const spare of spares) if (spare.inService) await host.reload(spare, false);
  for (let last; ; await sleep(300)) {
    await comeToRest();
    const shape = host.restingShape();
    const held = await host.probe();
    // A file that is being written, or a question under way, is no leak.
    const isStill = shape && shape === host.restingShape() && host.chores().length === 0;
    if (isStill && shape === last?.shape && held.descriptors.length === last.descriptors.length) return held;
    last = { shape, ...held };
  }
}

async function scanAtRest() {
  const knocks = host.count(KNOCK);
  const frozen = host.lobbies.map((lobby) => host.status(lobby)).filter(({ state }) => state === 'frozen');
  const isThawed = ({ pid }) => isAlive(pid) && !isPaused(pid);
  for (const lobby of host.lobbies) scan(lobby);
  if (values.sabotage) scanner.send(outOfBand('getchallenge'), host.lobbies[size + 1].port, '127.0.0.1');
  // A knock thaws a game for 5 s at least. Its own timeout, or a backup, thaws it for less.
  await sleep(1000);
  const thawed = frozen.filter(isThawed);
  await sleep(3000);
  seen.wokenByJunk = host.count(KNOCK) - knocks + thawed.filter(isThawed).length;
}

async function soak() {
  let over = false;
  await host.create();
  await Promise.all(keepers.map((keeper) => keeper.install()));
  await host.start();
  const watching = watchWorlds(() => over).catch(abandon);
  await host.until(() => host.restingShape(host.ringed));
  if (values.sabotage) accounts.push(...(await sabotagePlayers(host)));
  // A new supervisor starts with no leak, so the last one lives through the whole second half.
  const lasting = ['gameKills', 'reloads', 'clockSteps', 'orders', 'brokenLinks', 'fullDisks', 'choreKills'];
  await waves(seconds * 500, ['supervisorKills', 'doubleKills', ...lasting]);
  await waves(seconds * 250, lasting);
  const early = await atRest();
  if (values.sabotage) host.up.kill('SIGVTALRM');
  await waves(seconds * 250, lasting);
  const late = await atRest();
  await scanAtRest();
  if (values.sabotage) await sabotageWorlds(host, keepers, visit);
  over = true;
  await watching;
  host.up.kill('SIGTERM');
  return { early, late, exitCode: await host.exit };
}

/** Ends whatever is left, so that a soak that fails leaks nothing itself. */
function finish() {
  host.up?.kill('SIGKILL');
  const found = audit(host, keepers, accounts, killed);
  for (const { pid } of found.leakedProcesses) signal(pid, 'SIGKILL');
  return found;
}

function report(found) {
  for (const name of AUDITED) for (const item of found[name]) console.error(`${name}: ${JSON.stringify(item)}`);
}

function abandon(reason) {
  const states = host.lobbies.map((lobby) => `${lobby.label} ${host.status(lobby).state}`).join(', ');
  report(finish());
  host.keepDisks();
  console.error(`The soak could not go on: ${reason}\n${states}\nIts host is kept in ${host.dir}`);
  process.exit(1);
}

for (const name of ['SIGINT', 'SIGTERM']) process.on(name, abandon);
const { early, late, exitCode } = await soak().catch(abandon);
if (values.sabotage) sabotageRemains(host);
const found = finish();
const result = {
  joins: accounts.filter(({ pid }) => pid).length,
  longestWaitSeconds: Math.round(Math.max(...accounts.map(({ waited = 0 }) => waited)) / 100) / 10,
  wakes: host.count(KNOCK),
  ...done,
  webActions: host.web.done,
  ...seen,
  ...Object.fromEntries(Object.entries(found).map(([name, list]) => [name, list.length])),
  leakedDescriptors: Math.max(0, late.descriptors.length - early.descriptors.length),
  heapGrowthKB: Math.round((late.live - early.live) / 1024),
  rssGrowthKB: Math.round((late.rss - early.rss) / 1024),
  faults: host.count(/unexpected fault|this is a bug/),
  exitCode,
};
const failed = [...AUDITED, 'overBudget', 'wokenByJunk', 'leakedDescriptors', 'faults', 'exitCode'].filter(
  (name) => result[name],
);
if (result.heapGrowthKB > HEAP_TOLERANCE_KB) failed.push('heapGrowthKB');
console.log(JSON.stringify({ ...result, failed }, null, 2));
if (failed.length > 0) {
  report(found);
  if (result.leakedDescriptors)
    console.error('Descriptors:', early.descriptors.join(' '), '\nand then:', late.descriptors.join(' '));
  host.keepDisks();
  console.error(`The soak failed. Its host is kept in ${host.dir}`);
} else {
  host.remove();
}
process.exit(failed.length > 0 ? 1 : 0);
