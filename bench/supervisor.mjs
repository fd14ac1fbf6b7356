// npm run bench -- [--peer PATH-TO-SNAP-GS] [--only latency,flood,idle]
import { cpus } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { flood, gzipSeconds, writeLog } from './supervisor/flood.mjs';
import { bareNode, idleLobby, idleRing, watchIdle } from './supervisor/idle.mjs';
import { controlToSignal, fullToSpawn, lineToStat } from './supervisor/latency.mjs';
import { LOBBYRING, percentile } from './supervisor/rig.mjs';

const { values } = parseArgs({
  options: { peer: { type: 'string' }, only: { type: 'string', default: 'latency,flood,idle' } },
});
const commands = values.peer ? [LOBBYRING, [resolve(values.peer)]] : [LOBBYRING];
const round = (value) => (value >= 100 ? Math.round(value) : Number(value.toPrecision(2 + Number(value >= 10))));

/** `holds` gets both figures. Without a peer, a target that needs one is left unjudged. */
function row(measure, unit, [ours, theirs], target = '', holds = undefined) {
  const show = (value) => (value === undefined ? '' : `${round(value)} ${unit}`.trim());
  const judged = holds && (holds.length < 2 || theirs !== undefined);
  console.log(
    `| ${measure} | ${show(ours)} | ${show(theirs)} | ${target} | ${judged ? (holds(ours, theirs) ? 'met' : '**missed**') : ''} |`,
  );
}

const PARTS = {
  async latency() {
    const control = commands.map(() => []);
    for (let turn = 0; turn < 20; turn++) {
      for (const [index, command] of commands.entries()) control[index].push(await controlToSignal(command, turn / 20));
    }
    for (const [name, share] of [
      ['p50', 0.5],
      ['p95', 0.95],
    ]) {
      row(
        `Control written to game signalled, ${name}`,
        'ms',
        control.map((samples) => percentile(samples, share)),
        "1/20 of the peer's",
        (ours, theirs) => ours <= theirs / 20,
      );
    }
    const spawns = await fullToSpawn(40);
    row('Neighbour full to game spawned, p50', 'ms', [percentile(spawns, 0.5)], 'under 50 ms', (ours) => ours < 50);
    row('Neighbour full to game spawned, p95', 'ms', [percentile(spawns, 0.95)], 'under 50 ms', (ours) => ours < 50);
    const lines = (await lineToStat(commands, 100)).map((samples) => percentile(samples, 0.5));
    row('Log line to stat file, p50', 'ms', lines, "2 times the peer's", (ours, theirs) => ours <= 2 * theirs);
  },

  async flood() {
    const [small, large] = [200, 2000].map(writeLog);
    const turns = commands.map(() => []);
    for (let turn = 0; turn < 3; turn++) {
      for (const [index, command] of commands.entries()) turns[index].push(await flood(command, large));
    }
    const results = turns.map((runs) => ({
      ...runs.toSorted((a, b) => a.cpu - b.cpu)[1],
      written: Math.min(...runs.map(({ written }) => written)),
    }));
    const tenth = await flood(LOBBYRING, small);
    const of = (key) => results.map((result) => result[key]);
    row(
      `CPU for ${round(large.megabytes)} MB of log`,
      's',
      of('cpu'),
      "half the peer's",
      (ours, theirs) => ours <= theirs / 2,
    );
    row('Matches written, of 2,000', '', of('written'), 'all', (ours) => ours === large.matches);
    row('CPU of `gzip -6` for the same log', 's', [gzipSeconds(large)]);
    row('CPU for a tenth of it', 's', [tenth.cpu], 'time grows in step', (ours) => results[0].cpu <= 11 * ours);
    row('Peak RSS for the whole log', 'MB', of('peak'));
    row(
      'Peak RSS for a tenth of it',
      'MB',
      [tenth.peak],
      'memory does not grow',
      (ours) => results[0].peak <= 1.15 * ours,
    );
  },

  async idle() {
    const [sixteen, many] = [await idleRing(16), await idleRing(128)];
    const processes = [bareNode(), sixteen, many, await idleLobby(LOBBYRING)];
    if (values.peer) {
      processes.push(await idleLobby(commands[1], ['--statdir=stat']));
      for (let count = 0; count < 16; count++) processes.push(await idleLobby(commands[1]));
    }
    const [node, ring, big, lobby, bare, ...peers] = await watchIdle(processes);
    const total = (key) => (bare ? peers.reduce((sum, peer) => sum + peer[key], 0) : undefined);
    const calmest = bare && Math.min(bare.switches, peers[0].switches);
    row(
      'Context switches a minute, one idle lobby',
      '',
      [lobby.switches, calmest],
      "1/10 of the peer's lower",
      (ours, theirs) => ours <= theirs / 10,
    );
    row('Idle RSS of a bare `node`', 'MB', [node.rss]);
    row(
      'Idle RSS, one lobby',
      'MB',
      [lobby.rss, peers[0]?.rss],
      'within 15 MB of `node`',
      (ours) => ours <= node.rss + 15,
    );
    row(
      'Idle RSS, 16 lobbies',
      'MB',
      [ring.rss, total('rss')],
      'within 30 MB of `node`',
      (ours) => ours <= node.rss + 30,
    );
    row('Idle PSS, 16 lobbies', 'MB', [ring.pss, total('pss')]);
    row('Idle RSS, 128 lobbies', 'MB', [big.rss]);
    row('Until 16 lobbies are all ready', 's', [sixteen.seconds]);
    row(
      'Until 128 lobbies are all ready',
      's',
      [many.seconds],
      'time grows in step',
      (ours) => ours <= 8.8 * sixteen.seconds,
    );
  },
};

console.log(`Node ${process.versions.node} on ${cpus().length} cores of ${cpus()[0].model}\n`);
console.log('| Measure | lobbyring | snap-gs | Target | |\n|---|---|---|---|---|');
for (const part of values.only.split(',')) await PARTS[part]();
