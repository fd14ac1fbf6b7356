import * as v from 'valibot';
import { noSuchRelease, type Source } from '../source.ts';
import { fetchZip } from '../unpack.ts';
import { MOJANG_LICENCE } from './minecraft.ts';

const LINKS = 'https://net.web.minecraft-services.net/api/v1.0/download/links';
const IN_NAME = /(?<=bedrock-server-)[\d.]+(?=\.zip$)/;

const link = v.object({ downloadType: v.string(), downloadUrl: v.pipe(v.string(), v.url()) });
const linksSchema = v.object({ result: v.object({ links: v.array(link) }) });

/** A fourth number is a fix within the release. */
const releaseOf = (version: string): string => version.split('.').slice(0, 3).join('.');

export const bedrock: Source = {
  program: 'bedrock_server',
  licence: MOJANG_LICENCE,
  settings: /^(?:server\.properties|(?:allowlist|whitelist|permissions|packetlimitconfig)\.json|config\/.*)$/,

  async find({ web }, wanted) {
    const { links } = (await web.json(LINKS, linksSchema)).result;
    const url = links.find(({ downloadType }) => downloadType === 'serverBedrockLinux')?.downloadUrl ?? '';
    const [newest] = IN_NAME.exec(url) ?? [];
    if (!newest) throw noSuchRelease('Bedrock', undefined);
    // Older ones are not listed, but stay beside the newest.
    const name = wanted === undefined || wanted === releaseOf(newest) ? newest : wanted;
    if (!/^\d+(?:\.\d+){3}$/.test(name) && name !== newest) throw noSuchRelease('Bedrock', name, newest);
    return { name, release: releaseOf(name), download: { url: url.replace(IN_NAME, name) } };
  },

  fetch: async (site, offer) => ({ root: await fetchZip(site, offer, (name) => name) }),
};
