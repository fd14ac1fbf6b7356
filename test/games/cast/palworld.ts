import { cut } from '../cast.ts';

const line = (text) => `[2026-07-17 17:39:18] ${text}`;
const user = (n) => `User id: steam_7656119000000000${n}`;

export default {
  name: cut(24),
  ready: ['Running Palworld dedicated server on :8211'],
  join: (n, name) => [
    line(`[LOG] ${name} 203.0.113.7 connected the server. (${user(n)})`),
    line(`[LOG] ${name} joined the server. (${user(n)}, Player id: 0A1B2C3D000000000000000000000000)`),
  ],
  say: (_n, name, text) => [line(`[CHAT] <${name}> ${text}`), line(`[LOG] ${name} executed the command. ${text}`)],
  leave: (n, name) => [line(`[LOG] ${name} left the server. (${user(n)})`)],
};
