import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

/** The libraries' licences ask that their notices go wherever their code does. `metafile` is esbuild's. */
export function writeLicences(path, metafile) {
  const bundled = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const packages = new Set(bundled.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const notices = [...packages].sort().flatMap((dir) =>
    readdirSync(dir)
      .filter((name) => /^licen[cs]e/i.test(name))
      .map((name) => `${dir.split('node_modules/').at(-1)}\n\n${readFileSync(`${dir}/${name}`, 'utf8')}`),
  );
  writeFileSync(path, notices.join('\n---\n\n'));
}
