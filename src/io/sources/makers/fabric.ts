import * as v from 'valibot';
import { noSuchRelease, type Source } from '../source.ts';
import { javaServer } from './minecraft.ts';
import { vanilla } from './vanilla.ts';

const VERSIONS = 'https://meta.fabricmc.net/v2/versions';

const part = v.object({ version: v.string(), stable: v.boolean() });
const newest = (parts: v.InferOutput<typeof part>[]): string | undefined =>
  (parts.find(({ stable }) => stable) ?? parts[0])?.version;

export const fabric: Source = {
  ...javaServer,
  hasBuilds: true,
  releases: async ({ web }) => (await web.json(`${VERSIONS}/game`, v.array(part))).map(({ version }) => version),
  async find(site, wanted) {
    const { web } = site;
    const games = await web.json(`${VERSIONS}/game`, v.array(part));
    const game = wanted === undefined ? newest(games) : games.find(({ version }) => version === wanted)?.version;
    if (game === undefined) throw noSuchRelease('Fabric', wanted, newest(games));
    const base = `${VERSIONS}/loader/${encodeURIComponent(game)}`;
    const loader = newest((await web.json(base, v.array(v.object({ loader: part })))).map((each) => each.loader));
    const installer = newest(await web.json(`${VERSIONS}/installer`, v.array(part)));
    if (!loader || !installer) throw noSuchRelease('Fabric', game);
    // Only Mojang says which Java a release needs.
    const java = (await vanilla.find(site, game).catch(() => undefined))?.java;
    const url = `${base}/${encodeURIComponent(loader)}/${encodeURIComponent(installer)}/server/jar`;
    return { name: `${game} with loader ${loader}`, release: game, java, download: { url } };
  },
};
