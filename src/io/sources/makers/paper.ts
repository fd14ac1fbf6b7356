import * as v from 'valibot';
import { noSuchRelease, type Source } from '../source.ts';
import { NotFound } from '../web.ts';
import { javaServer } from './minecraft.ts';

const VERSIONS = 'https://fill.papermc.io/v3/projects/paper/versions';
/** The newest releases may have only test builds. */
const MOST_TRIED = 10;

const java = v.optional(v.object({ version: v.object({ minimum: v.number() }) }));
const versionsSchema = v.object({ versions: v.array(v.object({ version: v.object({ id: v.string(), java }) })) });
const jar = v.object({
  url: v.pipe(v.string(), v.url()),
  size: v.number(),
  checksums: v.object({ sha256: v.string() }),
});
const buildSchema = v.object({ id: v.number(), channel: v.string(), downloads: v.object({ 'server:default': jar }) });

export const paper: Source = {
  ...javaServer,
  hasBuilds: true,
  releases: async ({ web }) => (await web.json(VERSIONS, versionsSchema)).versions.map(({ version }) => version.id),
  async find({ web }, wanted) {
    const all = (await web.json(VERSIONS, versionsSchema)).versions.map(({ version }) => version);
    const fitting = all.filter(({ id }) => (wanted === undefined ? /^[\d.]+$/.test(id) : id === wanted));
    for (const { id, java } of fitting.slice(0, MOST_TRIED)) {
      const build = await web
        .json(`${VERSIONS}/${encodeURIComponent(id)}/builds/latest`, buildSchema)
        .catch((error: unknown) => (error instanceof NotFound ? undefined : Promise.reject(error)));
      if (!build || (wanted === undefined && /alpha|beta/i.test(build.channel))) continue;
      const { url, size, checksums } = build.downloads['server:default'];
      const download = { url, size, sum: { kind: 'sha256', hex: checksums.sha256 } } as const;
      return { name: `${id} build ${build.id}`, release: id, java: java?.version.minimum, download };
    }
    throw noSuchRelease('Paper', wanted, all[0]?.id);
  },
};
