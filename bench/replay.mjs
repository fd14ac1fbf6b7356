// Whether replay keeps in step with a log in which nobody leaves: node bench/replay.mjs [JOINS]
// It needs GNU time and a built package, and compares JOINS, by default 20,000, with a tenth of them.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const JOINS = Number(process.argv[2] ?? 20_000);
const BIN = fileURLToPath(new URL('../bin/lobbyring.js', import.meta.url));

/** A game that knows players by slot, and one that knows them by name. */
const JOIN_LINES = {
  quake3: (n) => `ClientUserinfoChanged: ${n} n\\Player${n}\\t\\0\nClientConnect: ${n}\n`,
  minecraft: (n) => `[12:00:00] [Server thread/INFO]: Player${n} joined the game\n`,
};

/** The median CPU seconds of five runs, and the humans that they counted. */
function replay(game, joins) {
  const input = Array.from({ length: joins }, (_, n) => JOIN_LINES[game](n)).join('');
  const runs = Array.from({ length: 5 }, () => {
    const command = [process.execPath, BIN, 'replay', '-', '--game', game, '--json'];
    const run = spawnSync('time', ['-f', '%U %S', ...command], { input, encoding: 'utf8' });
    assert.equal(run.status, 0, run.error ? 'GNU time is needed: apt install time' : run.stderr);
    const [user, system] = run.stderr.trim().split('\n').at(-1).split(' ').map(Number);
    return { cpu: user + system, humans: JSON.parse(run.stdout).humans };
  });
  return runs.sort((a, b) => a.cpu - b.cpu)[2];
}

for (const game of Object.keys(JOIN_LINES)) {
  const counts = [0, Math.ceil(JOINS / 10), JOINS];
  const [none, few, many] = counts.map((joins) => replay(game, joins));
  assert.ok(few.humans > 0, `${game}: no join was read`);
  for (const [index, { cpu, humans }] of [none, few, many].entries()) {
    console.log(
      `${game.padEnd(10)}${String(counts[index]).padStart(7)} joins ${cpu.toFixed(2).padStart(6)} s CPU, ${humans} counted`,
    );
  }
  const net = (many.cpu - none.cpu) / (few.cpu - none.cpu);
  console.log(
    `  Ten times the joins: ${(many.cpu / few.cpu).toFixed(1)} times the CPU, or ${net.toFixed(1)} without start-up`,
  );
}
