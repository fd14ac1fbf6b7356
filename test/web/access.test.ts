import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { channelOf } from '../../src/tools/web/access/channel.ts';
import { Door } from '../../src/tools/web/access/door.ts';
import { MOST_TRIES, TRIES_PERIOD, Tries } from '../../src/tools/web/access/tries.ts';
import { consoleRing } from '../chores/support.ts';
import { run, scratch, until } from '../support/harness.ts';
import { bearer, call, invite, signIn } from './members.ts';
import { puppetHost, serving, stream } from './support.ts';

test('a link works once, outlives a preview and a restart, and is revoked at once', async () => {
  const ring = consoleRing(1, '[web]\n');
  let server = await serving(ring.dir);
  const isPublic = async (headers) => (await call(server.url, '/', headers)).text.includes('public&quot;:true');
  expect(await isPublic()).toBe(false);
  expect((await call(server.url, '/api/lobbies/1/say', {}, { text: 'x' })).status).toBe(405);
  expect((await call(server.url, '/api/lobbies/1/log')).status).toBe(404);
  const before = await call(server.url, '/api/events');

  const link = await invite(ring.dir, 'Ada', 'moderator');
  expect(link).toMatch(/^http:\/\/127\.0\.0\.1:7464\/sign-in#[\da-f]{48}$/);
  await until(() => before.closed);
  expect(await isPublic()).toBe(true);
  expect((await call(server.url, '/sign-in')).status).toBe(200);
  const cookie = await signIn(server.url, link);
  const stored = execFileSync('grep', ['-rh', '', join(ring.dir, 'lobbyring.access')], { encoding: 'utf8' });
  for (const secret of cookie.Cookie.split('=')[1].split('.')) expect(stored).not.toContain(secret);

  server.child.kill('SIGKILL');
  server = await serving(ring.dir);
  expect(await isPublic(cookie)).toBe(false);
  const again = await call(server.url, '/api/sign-in', {}, { link: link.split('#')[1] });
  expect(again).toMatchObject({ status: 401, text: expect.stringContaining('used already') });
  expect(JSON.parse((await ring.command('users', '--json')).stdout)).toEqual([
    { name: 'Ada', role: 'moderator', rings: null, sessions: 1, links: 0, tokens: 0 },
  ]);

  const streams = await Promise.all(
    ['/api/events', '/api/lobbies/1/log'].map((path) => call(server.url, path, cookie)),
  );
  expect(streams).toMatchObject([{ closed: false }, { closed: false }]);
  expect((await ring.command('revoke', 'ada')).code).toBe(0);
  await until(() => streams.every(({ closed }) => closed));
  // With the last one gone, the page stays closed.
  expect([await isPublic(cookie), await isPublic()]).toEqual([true, true]);
});

test('an old link, a large body, many tries and a damaged list let nobody in', async () => {
  const ring = consoleRing(1, '[web]\nurl = "https://games.test/ring"\n');
  const { url } = await serving(ring.dir);
  const proxied = (from) => ({ Host: 'games.test', 'X-Forwarded-Proto': 'https', 'X-Forwarded-For': from });
  expect((await call(url, '/data/visits', proxied('192.0.2.1'))).status).toBe(403);
  const [old, link] = await Promise.all([
    invite(ring.dir, 'Old', 'admin', '--expires', '1ms'),
    invite(ring.dir, 'Ada', 'admin'),
  ]);
  expect(link).toMatch(/^https:\/\/games\.test\/ring\/sign-in#/);
  const attempt = (given, headers) => call(url, '/api/sign-in', headers, { link: given.split('#').at(-1) });
  expect((await attempt(old)).text).toContain('has expired');
  for (const headers of [{}, { 'Transfer-Encoding': 'chunked' }])
    expect((await attempt('x'.repeat(20_000), headers)).status).toBe(413);
  expect((await attempt(link, { ...proxied('192.0.2.1'), 'X-Forwarded-Proto': 'http' })).status).toBe(403);

  for (let count = 0; count < MOST_TRIES; count++)
    expect((await attempt(`wrong${count}`, proxied('192.0.2.1'))).status).toBe(401);
  expect((await attempt(link, proxied('192.0.2.1'))).status).toBe(429);
  expect((await call(url, '/api/status', { ...proxied('192.0.2.1'), ...bearer('x') })).status).toBe(429);
  const good = await attempt(link, { ...proxied('192.0.2.2'), 'Transfer-Encoding': 'chunked' });
  const [set] = good.headers['set-cookie'];
  expect(set).toMatch(/^__Host-.*; HttpOnly; Secure; SameSite=Lax$/);
  const member = { ...proxied('192.0.2.1'), Cookie: set.split(';')[0] };
  expect((await call(url, '/api/actions', member)).json).toMatchObject([
    { who: 'Ada', action: 'sign-in', input: { from: '192.0.2.2' } },
  ]);

  writeFileSync(join(ring.dir, 'lobbyring.access/users.json'), '{"vers');
  expect((await call(url, '/api/actions', member)).status).toBe(401);
  expect((await ring.command('users')).stderr).toContain('is damaged');
});

test("from one ring's directory, an invitation is to that ring and on its host's list", async () => {
  const cwd = puppetHost({ arena: '', race: '' });
  await invite(join(cwd, 'race'), 'Ada', 'admin');
  expect(JSON.parse((await run(['users', '--json'], { cwd })).stdout)).toMatchObject([
    { name: 'Ada', rings: ['race'] },
  ]);
  expect((await run(['invite', 'Bo', '--role', 'admin', '--ring', 'rase'], { cwd })).stderr).toContain(
    'no game "rase"',
  );
});

test.each([
  [true, '127.0.0.1', { host: 'localhost:7464' }],
  [true, '::ffff:127.0.0.1', { host: '[::1]:7464', origin: 'http://[::1]:7464' }],
  [true, '::1', { host: 'games.test', 'x-forwarded-proto': 'https' }],
  [false, '127.0.0.1', { host: 'games.test' }],
  [false, '127.0.0.1', { host: '127.0.0.1:7464', origin: 'http://games.test' }],
  [false, '127.0.0.1', { host: 'localhost', 'x-forwarded-proto': 'https, http' }],
  [false, '192.0.2.1', { host: 'localhost' }],
  [false, '192.0.2.1', { host: 'games.test', 'x-forwarded-proto': 'https' }],
])('a credential may come: %s, from %s with %j', (expected, remoteAddress, headers) => {
  expect(channelOf({ socket: { remoteAddress }, headers }).private).toBe(expected);
});

test('tries count by subscriber, once for each secret, and only for a while', () => {
  const tries = new Tries();
  for (let count = 0; count < 100; count++) tries.failed('192.0.2.1', 'stale', 0);
  for (let count = 0; count < MOST_TRIES; count++) tries.failed(`2001:db8::${count}`, `${count}`, 0);
  expect([tries.wait('192.0.2.1', 1), tries.wait('2001:db8::ff', 1), tries.wait('2001:db8::ff', TRIES_PERIOD)]).toEqual(
    [0, TRIES_PERIOD - 1, 0],
  );
});

test('a request that waits behind a stream is forgotten with its connection', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const dir = scratch({});
  const door = new Door({ users: join(dir, 'users.json'), dir }, {}, () => {});
  onTestFinished(() => door.close());
  const requests = [];
  const server = createServer((incoming, outgoing) => {
    door.identify({ env: { incoming, outgoing } }, () => requests.push(incoming));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const before = vi.getTimerCount();

  const { socket } = await stream(`http://127.0.0.1:${server.address().port}`);
  socket.write('GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n');
  await until(() => requests.length === 2);
  expect(vi.getTimerCount()).toBe(before + 1);
  socket.destroy();
  await until(() => requests[0].socket.closed);
  vi.advanceTimersByTime(10_000);
  expect(vi.getTimerCount()).toBe(before);
});
