import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, read } from './support/harness.ts';

const files = readdirSync(join(ROOT, 'src'), { recursive: true }).filter((file) => /\.tsx?$/.test(file));
const folderOf = (path) => (path.includes('/') ? path.split('/')[0] : path);

/** What a file imports at run time: folders of src/, and packages. */
function importsOf(file) {
  const specifiers = read(ROOT, 'src', file).matchAll(
    /^(?:import|export) (?!type )[^;]*?from '(.+?)'|import\('(.+?)'\)/gm,
  );
  return [...specifiers]
    .map(([, fixed, lazy]) => fixed ?? lazy)
    .map((path) => (path.startsWith('.') ? folderOf(join(dirname(file), path)) : path));
}

const edges = (folders) =>
  files
    .filter((file) => folders.includes(folderOf(file)))
    .flatMap((file) => importsOf(file).map((to) => ({ file, to })));

test('the core imports nothing that does I/O, and reads no clock', () => {
  expect(edges(['lobby', 'ring']).length).toBeGreaterThan(10);
  expect(
    edges(['lobby', 'ring']).filter(({ to }) => !['lobby', 'ring', 'text', 'temporal-polyfill'].includes(to)),
  ).toEqual([]);
  const core = files.filter((file) => ['lobby', 'ring'].includes(folderOf(file)));
  expect(
    core.filter((file) => /Date\.now|performance\.|Temporal\.Now|setTimeout/.test(read(ROOT, 'src', file))),
  ).toEqual([]);
});

test('nothing that runs a lobby imports what only reads its files', () => {
  const running = ['supervisor', 'process', 'records', 'control', 'config', 'games'];
  const above = ['matches', 'web', 'publish', 'demo', 'deploy', 'doctor', 'replay', 'library', 'status'];
  expect(edges(running).filter(({ to }) => above.includes(to))).toEqual([]);
});

test('nothing imports the command line', () => {
  expect(files.filter((file) => folderOf(file) !== 'cli' && importsOf(file).includes('cli'))).toEqual([]);
});
