import { once } from 'node:events';
import { renameSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Hono } from 'hono';
import { onTestFinished } from 'vitest';
import { formatName } from '../../src/records/names.ts';
import { Feed } from '../../src/web/feed.ts';
import { listen } from '../../src/web/server.ts';
import { put, start, until } from '../support/harness.ts';

export const HTML_NAME = '<img src=x onerror="window.pwned=1">';

export function lobby(id, fields = {}) {
  return {
    lobby: id,
    name: `Lobby ${id}`,
    state: 'idle',
    ready: true,
    occupied: false,
    players: 0,
    bots: 0,
    capacity: 4,
    arena: null,
    match: null,
    since: '2030-01-01T00:00:00Z',
    pid: 1000 + id,
    port: 8302 + id,
    watches: null,
    holder: id === 1,
    supervised: true,
    address: null,
    locked: false,
    leaving: false,
    who: [],
    boot: null,
    query: null,
    crash: null,
    cpu: { busy: 0, idle: 0 },
    waits: [],
    problems: [],
    drift: [],
    ...fields,
  };
}

export const STOPPED = { state: 'stopped', ready: false, since: null, pid: null, cpu: null };

export function ring(...lobbies) {
  return { game: 'ddnet', time: '2030-01-01T00:10:00Z', lobbies, topology: [] };
}

/** A dashboard in this process, over a status that the test sets. Setting an Error makes reading fail. */
export async function dashboard(status, settings = {}, records = new Hono()) {
  const logged = [];
  const log = (line) => logged.push(line);
  const source = {
    read() {
      if (status instanceof Error) throw status;
      return status;
    },
    newRecords: () => [],
    notify() {},
    watch(onChange) {
      source.notify = onChange;
      return { close() {} };
    },
  };
  const feed = new Feed(source, log);
  onTestFinished(() => feed.close());
  const site = { game: 'DDNet', public: settings.public ?? false, locked: [] };
  const all = { host: '127.0.0.1', port: 0, public: false, hostnames: [], ...settings };
  const server = await listen(all, { site, feed, records, log });
  onTestFinished(() => server.close());
  const set = (next) => {
    status = next;
    source.notify();
  };
  return { ...server, feed, logged, set };
}

/** Starts the built `serve` on a free port. */
export async function serving(cwd, ...args) {
  const server = start(['serve', '--port', '0', ...args], { cwd });
  const [url] = await until(() => /http:\S+(?=\n)/.exec(server.stdout));
  return Object.assign(server, { url });
}

/** Unlike fetch, this can set the Host header and leaves the path as it is. */
export async function ask(url, path, options = {}) {
  const [response] = await once(request(url, { path, agent: false, ...options }).end(), 'response');
  const body = Buffer.concat(await response.toArray()).toString();
  return { status: response.statusCode, headers: response.headers, body };
}

/** An event stream on a bare socket. Its `text` grows, unless it is deaf, in which case it never reads. */
export async function stream(url, { deaf = false } = {}) {
  const { hostname, port } = new URL(url);
  const socket = connect(Number(port), hostname).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  const result = { socket, text: '' };
  if (deaf) socket.pause();
  else socket.setEncoding('utf8').on('data', (text) => (result.text += text));
  await once(socket, 'connect');
  socket.write('GET /api/events HTTP/1.1\r\nHost: localhost\r\n\r\n');
  return result;
}

/** A webhook receiver on loopback. `answer(response, count)` may leave the request hanging. */
export async function receiver(answer = (response) => response.writeHead(204).end()) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const text = Buffer.concat(await incoming.toArray().catch(() => [])).toString();
    if (text === '') return;
    requests.push({ at: Date.now(), path: incoming.url, headers: incoming.headers, body: JSON.parse(text) });
    answer(response, requests.length);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}/hook/TOKEN`, requests, close };
}

/** A Snapshot VR match in which the first name kills the second twice, and is killed once. */
export function duel(time, [first, second] = ['Ada', 'Bo'], fields = {}) {
  const sides = [first, second].map((name, team) => ({ name, team, id: `steam-7656${team}` }));
  const kill = (shooter, enemy, round) => ({
    shooterId: shooter.id,
    shooterName: shooter.name,
    shooterTeam: shooter.team,
    shooterIsBot: false,
    enemyId: enemy.id,
    enemyName: enemy.name,
    enemyTeam: enemy.team,
    enemyIsBot: false,
    shooterLocation: { x: round, y: 0, z: -round },
    enemyLocation: { x: -round, y: 0, z: 2 * round },
    roundNumber: round,
    roundStartTime: 30 * (round - 1),
    killTime: 30 * round - 5,
  });
  return {
    '@timestamp': time,
    matchId: 'Lobby 1 secret-match-id',
    arenaName: 'Dunes',
    team0Score: 2,
    team1Score: 1,
    killData: [kill(sides[0], sides[1], 1), kill(sides[1], sides[0], 2), kill(sides[0], sides[1], 3)],
    ...fields,
  };
}

/** Files a record as a lobby does: staged, and then renamed. */
export function fileRecord(dir, id, record) {
  const path = join(dir, `state/${id}/log`, formatName({ kind: 'match', at: Date.parse(record['@timestamp']) }));
  put(`${path}.lock`, gzipSync(JSON.stringify(record)));
  renameSync(`${path}.lock`, path);
  return path;
}
