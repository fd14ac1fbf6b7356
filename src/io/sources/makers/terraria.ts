import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { unlessMissing } from '../../../base/errors.ts';
import { noSuchRelease, type Source } from '../source.ts';
import { fetchZip } from '../unpack.ts';

const API = 'https://terraria.org/api';

export const terraria: Source = {
  program: 'TerrariaServer.bin.x86_64',

  async find({ web }, wanted) {
    const file = wanted
      ? `terraria-server-${wanted.replaceAll('.', '')}.zip`
      : (await web.json(`${API}/get/dedicated-servers-names`, v.array(v.string())))[0];
    const [, digits] = /-(\d+)\.zip$/.exec(file ?? '') ?? [];
    if (!file || !digits) throw noSuchRelease('Terraria', wanted);
    const url = `${API}/download/pc-dedicated-server/${encodeURIComponent(file)}`;
    return { name: digits.replace(/^(\d)(\d)(\d)(?=\d)/, '$1.$2.$3.'), release: '', download: { url } };
  },

  async fetch(site, offer) {
    const root = await fetchZip(site, offer, (name) => /^[^/]+\/Linux\/(.+)/.exec(name)?.[1]);
    unlessMissing(() => chmodSync(join(root, 'TerrariaServer'), 0o755));
    return { root };
  },
};
