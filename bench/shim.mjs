// What the address-rewriting library adds to a send() on a loopback UDP socket. Needs cc: node bench/shim.mjs
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const source = (path) => fileURLToPath(new URL(path, import.meta.url));
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

const dir = mkdtempSync(join(tmpdir(), 'lobbyring-bench-'));
const program = join(dir, 'shim');
const env = {
  LD_PRELOAD: join(dir, 'rewrite.so'),
  LOBBYRING_SHIM_FROM: '\x07\x2010.0.0.5:27002|203.0.113.9:27002',
  LOBBYRING_SHIM_TO: '\x07\x2000000000000000:0|192.0.2.44:7001',
};

function measure([bytes, content]) {
  const rounds = execFileSync(program, [String(bytes), content], { env, encoding: 'utf8', stdio: 'pipe' })
    .trim()
    .split('\n')
    .map((line) => line.split(' ').map(Number));
  const bare = median(rounds.map(([alone]) => alone));
  const added = median(rounds.map(([alone, wrapped]) => wrapped - alone));
  const percent = Number(((100 * added) / bare).toFixed(1));
  return { bytes, content, 'bare ns': Math.round(bare), 'added ns': Math.round(added), 'added %': percent };
}

try {
  execFileSync('cc', [
    '-O2',
    '-shared',
    '-fPIC',
    '-pthread',
    '-o',
    env.LD_PRELOAD,
    source('../shim/rewrite.c'),
    '-ldl',
  ]);
  execFileSync('cc', ['-O2', '-o', program, source('shim.c'), '-ldl']);
  console.log(`${cpus()[0].model}; medians of 5,000 paired batches of 32 calls`);
  const cases = [
    [64, 'random'],
    [256, 'random'],
    [1200, 'random'],
    [1200, 'sevens'],
    [1200, 'record'],
  ];
  console.table(cases.map(measure));
} finally {
  rmSync(dir, { recursive: true });
}
