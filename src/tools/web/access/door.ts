import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { basename, dirname } from 'node:path';
import type { Context, MiddlewareHandler } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { HTTPException } from 'hono/http-exception';
import type { CookieOptions } from 'hono/utils/cookie';
import { MINUTE, SECOND } from '../../../base/text/duration.ts';
import { plural } from '../../../base/text/terminal.ts';
import { Watcher } from '../../../io/control/watcher.ts';
import type { WebSettings } from '../../../setup/config/web.ts';
import type { Env } from '../app.ts';
import { type Channel, channelOf } from './channel.ts';
import { type Credential, Keys } from './keys.ts';
import type { AccessPlace } from './place.ts';
import type { Member, Viewer } from './roles.ts';
import { Tries } from './tries.ts';
import { hashOf, SESSION } from './users.ts';

/** A credential expires, and another `serve` may end a session, with no change to the list. */
const LOOK_AGAIN = 2 * SECOND;

const NOT_PRIVATE = 'Nobody can sign in over plain HTTP from another machine. Use the HTTPS address, or an SSH tunnel.';
const BAD_LINKS = {
  unknown: 'This link is not valid: it has been revoked, or a part of it is missing. Ask for a new one.',
  expired: 'This link has expired. Ask for a new one.',
  used: 'This link has been used already. Ask for a new one, and say so if it was not you who used it.',
};

export const bearerOf = (c: Context): string | undefined =>
  /^Bearer(?: +(.*))?$/i.exec(c.req.header('Authorization') ?? '')?.[1];

/** Tells who each request is from, and cuts off an answer whose asker has since become someone else. */
export class Door {
  readonly #keys: Keys;
  readonly #tries = new Tries();
  readonly #settings: WebSettings;
  readonly #log: (line: string) => void;
  /** The answers that are being sent, each with a test of whether it still may be. */
  readonly #open = new Map<ServerResponse, { socket: Socket; mayGoOn(): boolean }>();
  #watcher: Watcher;
  #timer: NodeJS.Timeout | undefined;

  constructor(place: AccessPlace, settings: WebSettings, log: (line: string) => void) {
    this.#keys = new Keys(place, log);
    this.#settings = settings;
    this.#log = log;
    this.#watcher = this.#watch();
  }

  get place(): AccessPlace {
    return this.#keys.place;
  }

  get closed(): boolean {
    return this.#settings.url !== undefined || this.#keys.anyoneInvited;
  }

  move(place: AccessPlace): void {
    if (place.users === this.place.users) return;
    this.#keys.place = place;
    this.#watcher.close();
    this.#watcher = this.#watch();
    this.#sweep();
  }

  close(): void {
    this.#watcher.close();
    clearInterval(this.#timer);
  }

  /** Sets `viewer` in the request's environment. A cookie that is no good makes a stranger, and such a token a 401. */
  readonly identify: MiddlewareHandler<Env> = (c, next) => {
    const { incoming, outgoing } = c.env;
    const channel = channelOf(incoming);
    const credential = this.closed ? this.#credentialOf(c, channel) : undefined;
    const viewer = this.#viewerWith(credential);
    if (credential && 'token' in credential && !viewer.member) {
      this.#fail(channel, credential.token);
      throw new HTTPException(401, { message: 'This token is not valid. It may have expired, or been revoked.' });
    }
    if (viewer.member) {
      outgoing.removeHeader('Access-Control-Allow-Origin');
      outgoing.setHeader('X-Frame-Options', 'DENY').setHeader('Cache-Control', 'private, no-cache');
    }
    c.env.viewer = viewer;
    if (incoming.method === 'GET')
      this.#follow(outgoing, () => JSON.stringify(this.#viewerWith(credential)) === JSON.stringify(viewer));
    return next();
  };

  signIn(c: Context<Env>, link: string): Member {
    const channel = channelOf(c.env.incoming);
    this.#admit(c, channel);
    const result = this.#keys.signIn(link);
    if (typeof result === 'string') {
      this.#fail(channel, link);
      throw new HTTPException(401, { message: BAD_LINKS[result] });
    }
    this.#keys.signOut(this.#cookieOf(c, channel) ?? '');
    setCookie(c, this.#cookieName, result.cookie, { ...cookieOptions(channel), maxAge: SESSION / SECOND });
    return result.member;
  }

  signOut(c: Context<Env>): void {
    const channel = channelOf(c.env.incoming);
    this.#keys.signOut(this.#cookieOf(c, channel) ?? '');
    deleteCookie(c, this.#cookieName, cookieOptions(channel));
    this.#sweep();
  }

  /** A browser keeps one set of cookies for all of a host's ports and paths, which may have several dashboards. */
  get #cookieName(): string {
    return `lobbyring-${hashOf(this.place.users).slice(0, 8)}`;
  }

  #cookieOf(c: Context, channel: Channel): string | undefined {
    return channel.private ? getCookie(c, this.#cookieName, cookieOptions(channel).prefix) : undefined;
  }

  #credentialOf(c: Context, channel: Channel): Credential | undefined {
    const [token, cookie] = [bearerOf(c), this.#cookieOf(c, channel)];
    if (token === undefined) return cookie === undefined ? undefined : { cookie };
    this.#admit(c, channel);
    return { token };
  }

  #viewerWith(credential: Credential | undefined): Viewer {
    return {
      closed: this.closed,
      wake: this.#settings.wake,
      member: (credential && this.#keys.holderOf(credential)) ?? null,
    };
  }

  /** Throws unless a link or a token may be tried. Those who are signed in are never shut out by others' tries. */
  #admit(c: Context, channel: Channel): void {
    if (!channel.private) throw new HTTPException(403, { message: NOT_PRIVATE });
    const wait = this.#tries.wait(channel.source);
    if (wait === 0) return;
    c.header('Retry-After', String(Math.ceil(wait / SECOND)));
    const message = `Too many tries have failed. Try again in ${plural(Math.ceil(wait / MINUTE), 'minute')}.`;
    throw new HTTPException(429, { message });
  }

  #fail({ source }: Channel, secret: string): void {
    this.#tries.failed(source, hashOf(secret));
    if (this.#tries.wait(source) > 0) this.#log(`too many tries to sign in have failed from ${source}`);
  }

  #follow(response: ServerResponse, mayGoOn: () => boolean): void {
    this.#open.set(response, { socket: response.req.socket, mayGoOn });
    this.#timer ??= setInterval(() => this.#sweep(), LOOK_AGAIN);
    response.once('close', () => this.#open.delete(response));
  }

  #sweep(): void {
    for (const [response, { socket, mayGoOn }] of this.#open) {
      // An answer that was still waiting behind another on its connection never emits `close`.
      if (socket.destroyed) this.#open.delete(response);
      else if (!mayGoOn()) response.destroy();
    }
    if (this.#open.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #watch(): Watcher {
    const { users } = this.place;
    const accepts = (name: string): boolean => name === basename(users);
    return new Watcher([{ path: dirname(users), accepts, prompt: true }], () => this.#sweep());
  }
}

/** Lax, so that a link from a chat opens the page signed in. No GET changes anything. */
function cookieOptions({ https }: Channel): CookieOptions {
  return { path: '/', httpOnly: true, sameSite: 'Lax', ...(https && { secure: true, prefix: 'host' }) };
}
