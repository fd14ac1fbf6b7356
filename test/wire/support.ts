import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, createServer, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import { onTestFinished } from 'vitest';
import { ask } from '../../src/wire/ask.ts';
import { holdPort } from '../../src/wire/hold.ts';
import { until } from '../support/harness.ts';

export const HAS_IPV6 = Object.values(networkInterfaces()).some((each) =>
  each.some(({ address }) => address === '::1'),
);

export const gameOf = (protocol, wake = {}, offset = 0) => ({ query: protocol && { protocol, offset }, wake });

/** The limit is generous, since a loaded machine is slow. Where no answer is expected, give a short one. */
export function askAt(protocol, port, { host = '127.0.0.1', pids = [], offset = 0, limit = 30_000 } = {}) {
  return ask({ protocol, offset }, { host, port, pids }, AbortSignal.timeout(limit));
}

/** A UDP socket that keeps what it gets in `heard`, and sends back what `answer` gives: a packet, a list or nothing. */
export async function udp({ host = '127.0.0.1', port = 0, answer = undefined } = {}) {
  const socket = createSocket(isIPv6(host) ? 'udp6' : 'udp4');
  const heard = [];
  socket.on('message', (packet, from) => {
    heard.push(packet);
    for (const reply of [answer?.(packet, from) ?? []].flat()) socket.send(reply, from.port, from.address);
  });
  await once(socket.bind(port, host), 'listening');
  onTestFinished(() => socket.close());
  const send = (packet, to) => new Promise((sent) => socket.send(packet, to, isIPv6(host) ? '::1' : '127.0.0.1', sent));
  return {
    socket,
    heard,
    port: socket.address().port,
    send,
    async request(packet, to) {
      const before = heard.length;
      await send(packet, to);
      return until(() => heard[before]);
    },
  };
}

export async function tcpServer(onConnection, { host = '127.0.0.1', port = 0 } = {}) {
  const server = createServer((socket) => onConnection(socket.on('error', () => {})));
  await once(server.listen(port, host), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

/** A TCP client that gathers what it gets. */
export function dial(port, { host = '127.0.0.1', localAddress = undefined, allowHalfOpen = false } = {}) {
  const socket = connect({ port, host, localAddress, allowHalfOpen });
  const caller = { socket, received: Buffer.alloc(0), connected: false, closed: false };
  socket.on('error', () => {});
  socket.on('connect', () => Object.assign(caller, { connected: true }));
  socket.on('data', (chunk) => Object.assign(caller, { received: Buffer.concat([caller.received, chunk]) }));
  socket.on('close', () => Object.assign(caller, { closed: true }));
  onTestFinished(() => void socket.destroy());
  return caller;
}

/** Holds a port until the test ends, and counts the knocks. */
export async function hold(game, port, options = {}) {
  const held = { knocks: 0, release: undefined };
  const defaults = { host: '127.0.0.1', samples: undefined, name: 'Night Owls', capacity: 12, bootSeconds: 7.2 };
  held.release = (await holdPort({ game, port, ...defaults, ...options }, () => held.knocks++)).release;
  onTestFinished(() => held.release());
  return held;
}

/** Sends packets in bursts small enough for a socket's buffer, so that the listener really gets them. */
export async function flood(port, count, packetAt) {
  const sender = await udp({ host: '127.0.0.2' });
  for (let index = 0; index < count; index++) {
    await sender.send(packetAt(index), port);
    if (index % 16 === 0) await new Promise(setImmediate);
  }
  return sender;
}
