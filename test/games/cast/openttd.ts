import { cut } from '../cast.ts';

const net = (text) => `[2026-12-26 09:26:12] dbg: [net:3] ${text}`;

export default {
  name: cut(24),
  ready: [net('Listening on 0.0.0.0:3979 (IPv4)')],
  join: (n, name) => [
    net('[server] Client connected from 127.0.0.1 on frame 64'),
    `\u200e*** ${name} has joined the game (Client #${n})`,
    net(`[server] Client #${n} (127.0.0.1) joined as ${name}`),
  ],
  say: (_n, name, text) => [`\u200e[All] ${name}: ${text}`],
  leave: (n, name) => [`\u200e*** ${name} has left the game (leaving)`, net(`[server] Client #${n} closed connection`)],
};
