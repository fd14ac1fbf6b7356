import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { UserError, unlessMissing } from '../../../base/errors.ts';
import { readJsonFile } from '../../../base/files.ts';
import { MINUTE } from '../../../base/text/duration.ts';
import { noSuchRelease, type Source } from '../source.ts';
import { fetchTarXz } from '../unpack.ts';
import type { Web } from '../web.ts';

const SITE = 'https://factorio.com';
const PROGRAM = 'bin/x64/factorio';
const FIRST_SAVE = 'saves/world.zip';

const releasesSchema = v.object({ stable: v.object({ headless: v.string() }) });

/** By release. */
async function checksums(web: Web): Promise<Map<string, string>> {
  const lines = (await web.text(`${SITE}/download/sha256sums/`)).matchAll(
    /\b([\da-f]{64})\s+factorio[-_]headless_(?:linux|x64)_([\d.]+)\.tar\.xz/g,
  );
  return new Map([...lines].reverse().map(([, hex = '', release = '']) => [release, hex]));
}

export const factorio: Source = {
  program: PROGRAM,

  releases: async ({ web }) => [...(await checksums(web)).keys()],
  async find({ web }, wanted) {
    const name = wanted ?? (await web.json(`${SITE}/api/latest-releases`, releasesSchema)).stable.headless;
    const hex = (await checksums(web)).get(name);
    if (!hex)
      throw wanted ? noSuchRelease('Factorio', wanted) : new UserError(`Factorio lists no checksum for ${name}`);
    const url = `${SITE}/get-download/${name}/headless/linux64`;
    // No version opens a save of a later one, however close.
    return { name, release: name, download: { url, sum: { kind: 'sha256', hex } } };
  },

  fetch: async (site, offer) => ({ root: join(await fetchTarXz(site, offer), 'factorio') }),

  async identify({ dir }) {
    const { version } = Object(readJsonFile(join(dir, 'data/base/info.json')));
    return typeof version === 'string' ? { name: version, release: version } : undefined;
  },

  async begin({ dir, run }) {
    if (unlessMissing(() => readdirSync(join(dir, 'saves')))?.length) return;
    const { output } = await run([join(dir, PROGRAM), '--create', FIRST_SAVE], { cwd: dir, patience: MINUTE });
    if (!existsSync(join(dir, FIRST_SAVE)))
      throw new UserError(`its first map could not be made: ${output.trim().split('\n').at(-1)}`);
  },
};
