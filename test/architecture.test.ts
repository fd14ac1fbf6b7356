import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, read } from './support/harness.ts';

const files = readdirSync(join(ROOT, 'src'), { recursive: true }).filter((file) => /\.tsx?$/.test(file));
const folderOf = (path) => (path.includes('/') ? path.split('/')[0] : path);

/** What a file imports, types and lazy imports too: folders of src/, and packages. */
function importsOf(file) {
  const specifiers = read(ROOT, 'src', file).matchAll(/^(?:import|export) [^;]*?from '(.+?)'|import\('(.+?)'\)/gm);
  return [...specifiers]
    .map(([, fixed, lazy]) => fixed ?? lazy)
    .map((path) => (path.startsWith('.') ? folderOf(join(dirname(file), path)) : path));
}

const all = files.flatMap((file) => importsOf(file).map((to) => ({ file, from: folderOf(file), to })));
const edges = (folders) => all.filter(({ from }) => folders.includes(from));

/** The first way that leads from a folder back to itself. */
function cycleIn(links) {
  const done = new Set();
  const walk = (folder, trail) => {
    if (trail.includes(folder)) return [...trail.slice(trail.indexOf(folder)), folder];
    if (done.has(folder)) return undefined;
    done.add(folder);
    const next = links.filter(({ from, to }) => from === folder && to !== folder);
    return next.map(({ to }) => walk(to, [...trail, folder])).find(Boolean);
  };
  return links.map(({ from }) => walk(from, [])).find(Boolean);
}

test('no folders import each other, even for a type', () => {
  expect(cycleIn(all)).toBeUndefined();
  expect(cycleIn([...all, { from: 'games', to: 'config' }])).toBeDefined();
});

test('the core imports nothing that does I/O, and reads no clock', () => {
  const pure = ['lobby', 'ring', 'facts'];
  expect(edges(pure).length).toBeGreaterThan(10);
  expect(edges(pure).filter(({ to }) => ![...pure, 'text', 'temporal-polyfill'].includes(to))).toEqual([]);
  const core = files.filter((file) => pure.includes(folderOf(file)));
  expect(
    core.filter((file) => /Date\.now|performance\.|Temporal\.Now|setTimeout/.test(read(ROOT, 'src', file))),
  ).toEqual([]);
});

test('nothing that runs a lobby imports what only reads its files', () => {
  const running = ['supervisor', 'process', 'wire', 'records', 'control', 'config', 'games'];
  const above = ['matches', 'web', 'publish', 'demo', 'deploy', 'doctor', 'replay', 'library', 'status'];
  expect(edges(running).filter(({ to }) => above.includes(to))).toEqual([]);
});

test('nothing imports the command line, and only that sets V8 flags', () => {
  expect(all.filter(({ from, to }) => from !== 'cli' && ['cli', 'node:v8'].includes(to))).toEqual([]);
});
