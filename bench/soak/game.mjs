// The soak's simulated game. Beside its log it keeps a ledger of what really happened, to judge the supervisor by.
import { spawn } from 'node:child_process';
import { appendFileSync, rmSync, writeSync } from 'node:fs';
import { createServer } from 'node:net';

const session = process.argv[process.argv.indexOf('--roomname') + 1];
const print = (line) => writeSync(1, `${typeof line === 'string' ? line : JSON.stringify(line)}\n`);
const note = (entry) => appendFileSync('ledger', `${JSON.stringify(entry)}\n`);
const joinedAt = new Map();
let nextId = 1001;
let match;
let lastStart = Date.now();

// A helper in a session of its own, which only the supervisor will ever end.
note({ pids: [process.pid, spawn('sleep', ['86400'], { detached: true, stdio: 'inherit' }).pid] });

process.on('SIGTERM', () => {
  note({ stoppedWith: [...joinedAt.values()].map((time) => Date.now() - time) });
  process.exit(0);
});

function endMatch() {
  if (match) print('Upload complete');
  match = undefined;
}

setInterval(() => {
  if (match) {
    print({ shooterId: 'a', enemyId: 'b', roundNumber: ++match.kills });
    note(match);
    if (match.kills >= 12) endMatch();
  } else if (joinedAt.size > 0 && Date.now() - lastStart > 1000) {
    lastStart = Date.now();
    match = { matchId: session + new Date().toLocaleString('en-US', { timeZone: 'UTC' }).replace(',', ''), kills: 0 };
    print({ matchId: match.matchId, killData: [] });
  }
}, 200);

rmSync('door', { force: true });
createServer((socket) => {
  const id = nextId++;
  print(`-- BOLT -- Registered player: ${id}`);
  joinedAt.set(id, Date.now());
  socket.on('error', () => {}).resume();
  socket.on('close', () => {
    joinedAt.delete(id);
    if (joinedAt.size === 0) endMatch();
    print(`-- BOLT -- Unregistered player: ${id}`);
  });
}).listen('door', () => print('Finished populating pool'));
