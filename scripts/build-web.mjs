// Bundles the dashboard into dist/web, libraries and all, so that it needs no other host.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const { metafile } = await build({
  entryPoints: {
    app: 'src/web/browser/main.tsx',
    style: 'src/web/browser/styles/index.css',
    icon: 'src/web/browser/icon.svg',
  },
  outdir: 'dist/web',
  bundle: true,
  // The plotting library is most of the weight, and the ring is drawn before it arrives.
  splitting: true,
  minify: true,
  format: 'esm',
  target: ['es2022', 'chrome111', 'firefox115', 'safari16.4'],
  loader: { '.svg': 'copy' },
  metafile: true,
  logLevel: 'warning',
});

// The libraries' licences ask that their notices go wherever their code does.
const bundled = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
const packages = new Set(bundled.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
const notices = [...packages].sort().flatMap((dir) =>
  readdirSync(dir)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `${dir.split('node_modules/').at(-1)}\n\n${readFileSync(`${dir}/${name}`, 'utf8')}`),
);
writeFileSync('dist/web/licences.txt', notices.join('\n---\n\n'));
