const TIME = '2026-12-26 09:26:11';

export default {
  // The server admits a callsign with "[1] -> All:" in it, but each line of its owner's is then also a line of chat.
  name: (text) => text.replace(/[^ -~]|['"]|\] -> /g, '').slice(0, 31),
  ready: ['\tlistening on 0.0.0.0:5154'],
  join: (n, name) => [`Player ${name} [${n}] has joined from 127.0.0.1 at ${TIME} with token "NONE"`],
  say: (n, name, text) => ['All', 'Team', 'Player Alice [1]'].map((to) => `Player ${name} [${n}] -> ${to}: ${text}`),
  leave: (n, name, _others, reason = 'Disconnected') => [`Player ${name} [${n}] removed at ${TIME}: ${reason}`],
};
