import * as v from 'valibot';
import { UserError } from '../../../base/errors.ts';
import { noSuchRelease, type Source } from '../source.ts';
import { javaServer } from './minecraft.ts';

const MANIFEST = 'https://launchermeta.mojang.com/mc/game/version_manifest_v2.json';

const url = v.pipe(v.string(), v.url());
const manifestSchema = v.object({
  latest: v.object({ release: v.string() }),
  versions: v.array(v.object({ id: v.string(), url })),
});
const versionSchema = v.object({
  downloads: v.object({ server: v.optional(v.object({ url, sha1: v.string(), size: v.optional(v.number()) })) }),
  javaVersion: v.optional(v.object({ majorVersion: v.number() })),
});

export const vanilla: Source = {
  ...javaServer,
  releases: async ({ web }) => (await web.json(MANIFEST, manifestSchema)).versions.map(({ id }) => id),
  async find({ web }, wanted) {
    const { latest, versions } = await web.json(MANIFEST, manifestSchema);
    const listed = versions.find(({ id }) => id === (wanted ?? latest.release));
    if (!listed) throw noSuchRelease('Minecraft', wanted, latest.release);
    const { downloads, javaVersion } = await web.json(listed.url, versionSchema);
    if (!downloads.server) throw new UserError(`Mojang has no server for Minecraft ${listed.id}`);
    const { url, size, sha1 } = downloads.server;
    const download = { url, size, sum: { kind: 'sha1', hex: sha1 } } as const;
    return { name: listed.id, release: listed.id, java: javaVersion?.majorVersion, download };
  },
};
