import * as v from 'valibot';
import { UserError } from '../../base/errors.ts';
import { parsed, table, wholeNumber } from '../../base/input/toml.ts';
import { quote } from '../../base/text/terminal.ts';
import { parseHost } from './listen.ts';
import { type Sections, section } from './ring.ts';

export interface WebSettings {
  host: string;
  /** 0 picks a free one. */
  port: number;
  /** Serve only anonymous data. */
  public: boolean;
  /** Further names by which the dashboard may be asked for, such as a reverse proxy's. */
  hostnames: string[];
  /** Anyone who sees the page may wake a sleeping game. */
  wake: boolean;
  /** The HTTPS address at which a proxy shows it, with a slash at its end. */
  url?: string | undefined;
}

const DEFAULTS: WebSettings = { host: '127.0.0.1', port: 7464, public: false, hostnames: [], wake: false };

export function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new UserError(`${quote(text)} is not a port; write a number from 1 to 65535, or 0 for any free one`);
}

function parseUrl(text: string): string {
  const url = URL.parse(text);
  if (url?.protocol === 'https:') return `${url.origin}${url.pathname.replace(/\/?$/, '/')}`;
  throw new UserError(`${quote(text)} is not an HTTPS address; write it like "https://games.example.org"`);
}

const schema = table({
  host: v.optional(parsed(parseHost), DEFAULTS.host),
  port: v.optional(wholeNumber(0, 65535), DEFAULTS.port),
  public: v.optional(v.boolean(), DEFAULTS.public),
  hostnames: v.optional(v.array(parsed(parseHost), 'should be a list, such as ["games.example.org"]'), []),
  wake: v.optional(v.boolean(), DEFAULTS.wake),
  url: v.optional(parsed(parseUrl)),
});

export function webSettings(config: Sections): WebSettings {
  return section(config, 'web', schema) ?? DEFAULTS;
}
