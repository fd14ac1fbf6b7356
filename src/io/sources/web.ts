import { createHash } from 'node:crypto';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { STATUS_CODES } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { type Dispatcher, EnvHttpProxyAgent, request } from 'undici';
import * as v from 'valibot';
import { describeError, errorCode, orNothing, UserError } from '../../base/errors.ts';
import { SECOND } from '../../base/text/duration.ts';
import { formatSize, GB, MB } from '../../base/text/size.ts';
import { packagePath } from '../../package.ts';
import type { Meter } from '../process/worker.ts';

const TRIES = 3;
const MOST_REDIRECTS = 5;
const SILENCE = 30 * SECOND;
const LARGEST_REPLY = 16 * MB;
const LARGEST_DOWNLOAD = 4 * GB;
/** The room on the disk is looked at after each so many bytes. */
const STRIDE = 4 * MB;

export interface Download {
  url: string;
  size?: number | undefined;
  sum?: { kind: 'sha1' | 'sha256'; hex: string };
}

/** Another try would fare no better. */
class Final extends UserError {}
export class NotFound extends Final {}

/** Asks a maker's servers, or the mirror that stands for them. */
export class Web {
  readonly #mirror: string | undefined;
  readonly #progress: Meter;
  readonly #needRoom: (bytes: number) => void;
  #dispatcher: Dispatcher | undefined;

  constructor(mirror: string | undefined, progress: Meter, needRoom: (bytes: number) => void) {
    [this.#mirror, this.#progress, this.#needRoom] = [mirror, progress, needRoom];
  }

  text(url: string): Promise<string> {
    return this.#get(url, async ({ body }) => {
      const chunks: Buffer[] = [];
      let size = 0;
      for await (const chunk of body) {
        size += chunk.length;
        if (size > LARGEST_REPLY) throw new Final(`its reply is over the limit of ${formatSize(LARGEST_REPLY)}`);
        chunks.push(chunk);
      }
      return new TextDecoder().decode(Buffer.concat(chunks));
    });
  }

  async json<S extends v.GenericSchema>(url: string, schema: S): Promise<v.InferOutput<S>> {
    const text = await this.text(url);
    const data: unknown = orNothing(() => JSON.parse(text));
    const result = v.safeParse(schema, data);
    if (result.success) return result.output;
    const fault =
      data === undefined
        ? 'is not JSON, and may be an error page'
        : `is not as expected, at ${v.getDotPath(result.issues[0]) ?? 'its top'}`;
    throw new UserError(`${this.#place(url)}: its reply ${fault}`);
  }

  /** Writes a file, and throws unless it is whole. */
  save({ url, size, sum }: Download, path: string): Promise<void> {
    return this.#get(url, async ({ body, headers }) => {
      if (/html/.test(String(headers['content-type']))) throw new UserError('it sent a web page in place of the game');
      const total = size ?? Number(headers['content-length'] ?? 0);
      const tooLarge = new Final(`it is larger than the ${formatSize(LARGEST_DOWNLOAD)} that a download may be`);
      if (total > LARGEST_DOWNLOAD) throw tooLarge;
      const hash = sum && createHash(sum.kind);
      let [done, checked] = [0, 0];
      const fd = locally(() => {
        this.#needRoom(total);
        return openSync(path, 'w');
      });
      try {
        for await (const chunk of body) {
          done += chunk.length;
          if (done > LARGEST_DOWNLOAD) throw tooLarge;
          if (total && done > total) throw new UserError(`it is longer than the ${total} bytes that its maker lists`);
          hash?.update(chunk);
          locally(() => writeFileSync(fd, chunk));
          if (done - checked > STRIDE) {
            locally(() => this.#needRoom(0));
            checked = done;
          }
          this.#progress('downloading', done, total);
        }
      } finally {
        closeSync(fd);
      }
      if (done < total) throw new UserError(`the download was cut short, at ${done} of ${total} bytes`);
      if (hash?.digest('hex') !== sum?.hex.toLowerCase())
        throw new UserError('the download does not have the checksum that its maker lists');
    });
  }

  #place(url: string): string {
    const { origin, pathname, search } = new URL(url);
    const mirror = this.#mirror;
    return mirror === undefined || origin === new URL(mirror).origin ? url : mirror + pathname + search;
  }

  async #get<T>(given: string, read: (reply: Dispatcher.ResponseData) => Promise<T>): Promise<T> {
    const url = this.#place(given);
    for (let tries = 1; ; tries++) {
      let reply: Dispatcher.ResponseData | undefined;
      try {
        reply = await this.#open(new URL(url), MOST_REDIRECTS);
        return await read(reply);
      } catch (error) {
        reply?.body.on('error', () => {}).destroy();
        const cut = reply && /^(?:UND_ERR_(?:SOCKET|RES_CONTENT)|ECONNRESET)/.test(errorCode(error) ?? '');
        const why = cut ? 'the download was cut short' : describeError(error) || errorCode(error);
        if (error instanceof NotFound) throw new NotFound(`${url}: ${why}`);
        if (error instanceof Final) throw new UserError(`${url}: ${why}`);
        if (tries === TRIES) throw new UserError(`${url}: ${why}, in each of ${TRIES} tries`);
      }
      await setTimeout((tries * SECOND) / 2);
    }
  }

  async #open(url: URL, redirects: number): Promise<Dispatcher.ResponseData> {
    if (url.protocol !== 'https:' && url.origin !== URL.parse(this.#mirror ?? '')?.origin)
      throw new Final(`it leads to ${url.protocol}//${url.host}, which is not HTTPS`);
    this.#dispatcher ??= locally(() => new EnvHttpProxyAgent(), 'the proxy in https_proxy or http_proxy: ');
    const { name, version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
    const reply = await request(url, {
      dispatcher: this.#dispatcher,
      headers: { 'user-agent': `${name}/${version} (https://www.npmjs.com/package/${name})` },
      headersTimeout: SILENCE,
      bodyTimeout: SILENCE,
    });
    const { statusCode: status, headers } = reply;
    if (status === 200) return reply;
    reply.body.on('error', () => {}).destroy();
    if (status >= 300 && status < 400 && headers.location) {
      if (redirects === 0) throw new Final('it redirects too often');
      return this.#open(new URL(String(headers.location), url), redirects - 1);
    }
    const Fault = status === 404 ? NotFound : status >= 500 || status === 408 || status === 429 ? UserError : Final;
    throw new Fault(`it answered ${status} ${STATUS_CODES[status] ?? ''}`.trim());
  }
}

/** A fault on this machine is not the network's. */
function locally<T>(action: () => T, subject = ''): T {
  try {
    return action();
  } catch (error) {
    throw new Final(subject + describeError(error));
  }
}
