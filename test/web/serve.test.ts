import { join } from 'node:path';
import { expect, test } from 'vitest';
import { put, run, until } from '../support/harness.ts';
import { joins, puppetRing } from '../support/puppet.ts';
import { ask, duel, fileRecord, HTML_NAME, serving, stream } from './support.ts';

const json = (url, path) =>
  until(async () => {
    const { status, body } = await ask(url, path);
    return status !== 202 && { status, body: JSON.parse(body) };
  });

test('a ring grows while 200 streams are open, and again after the server has frozen', async () => {
  const ring = puppetRing(3);
  const [first, second, third] = ring.lobbies;
  ring.up();
  await first.idle();
  const server = await serving(ring.dir);
  expect(server.stdout).toMatch(/^Dashboard: http:\/\/127\.0\.0\.1:\d+\/\n$/);
  const streams = await Promise.all(
    Array.from({ length: 200 }, (_, index) => stream(server.url, { deaf: index >= 100 })),
  );
  await until(async () => (await ask(server.url, '/metrics')).body.includes('lobbyring_event_streams 200'));

  first.say(joins(1001), joins(1002));
  await second.idle();
  await until(() => streams.slice(0, 100).every(({ text }) => text.includes('"name":"Lobby 2","state":"idle"')));

  server.child.kill('SIGSTOP');
  try {
    second.say(joins(1001), joins(1002));
    await third.idle();
  } finally {
    server.child.kill('SIGCONT');
  }
  server.child.kill('SIGTERM');
  expect([await server.exit, server.stderr]).toEqual([0, '']);
});

test('no route gives a password, and no public one a name, id, log line or path', async () => {
  const ring = puppetRing(1, 'password = "hunter2"');
  const [lobby] = ring.lobbies;
  ring.up();
  const pid = await lobby.idle();
  lobby.order('stop', 'nonsense');
  lobby.say('{"shooterId": "Ada said hunter2');
  fileRecord(ring.dir, 1, duel('2024-01-01T20:00:00Z'));
  put(join(ring.dir, 'state/1/log/2024-01-02T00_00_00Z-match.json.gz'), 'torn');
  await until(() => lobby.stat('status').drift.length > 0);

  const everything = async ({ url }) => {
    const [{ id }] = (await json(url, '/data/matches')).body.matches;
    const data = [
      'names',
      'matches',
      `matches/${id}`,
      'players',
      'arenas',
      'heat-map?arena=Dunes',
      'activity',
      'history',
    ];
    const events = await stream(url);
    await until(() => events.text.includes('event: status'));
    let text = events.text;
    for (const path of ['/', '/api/status', '/metrics']) text += (await ask(url, path)).body;
    for (const path of data) text += JSON.stringify((await json(url, `/data/${path}`)).body);
    return text;
  };
  const [own, open] = await Promise.all([serving(ring.dir), serving(ring.dir, '--public')]);
  const [ownText, openText] = await Promise.all([everything(own), everything(open)]);
  expect(ownText + openText).not.toContain('hunter2');
  for (const secret of ['"Ada"', 'Ada said', ring.dir, 'nonsense', `"pid":${pid}`]) {
    expect(ownText).toContain(secret);
    expect(openText).not.toContain(secret);
  }
  expect(openText).not.toMatch(/steam-|secret-match-id/);
  expect(openText).toContain('"arena":"Dunes","team0Score":2');
  for (const path of ['matches', 'arenas', 'heat-map', 'activity']) {
    expect((await json(open.url, `/data/${path}?player=Ada`)).status).toBe(403);
  }
});

test('records are filtered by text that stays text, and a new one is signalled', async () => {
  const { dir } = puppetRing(2);
  const name = `${HTML_NAME}'; DROP TABLE matches; --`;
  fileRecord(dir, 1, duel('2024-01-01T20:00:00Z'));
  const { url } = await serving(dir);
  const total = async (query) => (await json(url, `/data/matches?${new URLSearchParams(query)}`)).body.total;
  expect(await total({})).toBe(1);
  const events = await stream(url);
  await until(() => events.text.includes('event: sample'));
  events.text = '';
  fileRecord(dir, 2, duel('2024-02-01T20:00:00Z', [name, 'Bo'], { arenaName: 'Mill', matchId: 'another' }));
  await until(() => events.text.includes('event: records'));

  expect(await total({})).toBe(2);
  expect(await total({ player: name })).toBe(1);
  expect(await total({ player: "' OR 1=1 --" })).toBe(0);
  expect(await total({ arena: 'Mill', since: Date.parse('2024-01-15') })).toBe(1);
  expect(await total({ arena: 'Mill', until: Date.parse('2024-01-15') })).toBe(0);
  for (const query of ['matches?page=0', 'matches?since=x', 'players?sort=1;', 'activity?timezone=Mars']) {
    expect((await json(url, `/data/${query}`)).status).toBe(400);
  }
  expect((await json(url, '/data/matches/000000000000')).status).toBe(404);
});

test.each([
  [['--port', '99999'], '"99999" is not a port'],
  [['--no-dashboard'], 'has no [[webhook]]'],
])('serve %j is refused', async (args, message) => {
  const { code, stderr } = await run(['serve', ...args], { cwd: puppetRing(1).dir });
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});
