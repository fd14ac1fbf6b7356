import { cut } from '../cast.ts';

const line = (text) => `[2026-12-26 09:30:12]${text}`;

export default {
  name: cut(15),
  ready: [line('[server]: version 0.7 802f1be60a05665f')],
  join: (n, name) => [
    line(`[server]: player has entered the game. ClientID=${n} addr=127.0.0.1:6146${n}`),
    line(`[game]: team_join player='${n}:${name}' team=0`),
  ],
  say: (n, name, text) => [line(`[chat]: 1:${n}:${name}: ${text}`), line(`[teamchat]: 2:0:${n}:${name}: ${text}`)],
  leave: (n, name, _others, reason = '') => [
    line(`[server]: client dropped. cid=${n} addr=127.0.0.1:6146${n} reason='${reason}'`),
    line(`[game]: kill killer='${n}:0:${name}' victim='${n}:0:${name}' weapon=-3 special=0`),
    line(`[game]: leave player='${n}:${name}'`),
  ],
};
