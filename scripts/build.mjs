// Bundles the source into dist/, one chunk a command, so that each command loads only what it uses.
import { execFileSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const present = (entries) => Object.fromEntries(Object.entries(entries).filter(([, path]) => existsSync(path)));

rmSync('dist', { recursive: true, force: true });

await build({
  entryPoints: present({ cli: 'src/cli/main.ts', index: 'src/index.ts', 'simulated-game': 'src/demo/game.ts' }),
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
  logLevel: 'warning',
});

if (existsSync('scripts/build-web.mjs')) await import('./build-web.mjs');

if (existsSync('tsconfig.types.json'))
  execFileSync('node_modules/.bin/tsc', ['-p', 'tsconfig.types.json'], { stdio: 'inherit' });
