// A SIMULATED game server, for the demo. It prints what Snapshot VR's log is known to look like, and nothing more:
// a player is a connection to a Unix socket, and a match is a few timers and some dice.
import { rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { ARENAS, type Contestant, SimulatedMatch } from './match.ts';

const BOOT = 700;
const WARM_UP = 1200;
const BETWEEN_KILLS = 450;

const option = (name: string): string => process.argv[process.argv.indexOf(name) + 1] ?? '';
const [door, session] = [option('--door'), option('--roomname')];
const players = new Set<Contestant>();
let nextId = 1001;
let match: SimulatedMatch | undefined;
let timer: NodeJS.Timeout | undefined;

function play(): void {
  timer = undefined;
  if (players.size < 2) {
    match?.finish();
    match = undefined;
    return;
  }
  if (!match) {
    const arena = ARENAS[Math.floor(Math.random() * ARENAS.length)] ?? '';
    console.log(`-- BOLT -- Loading arena name: ${arena}`);
    match = new SimulatedMatch(session, arena, console.log);
  } else if (match.kill([...players])) {
    match.finish();
    match = undefined;
  }
  timer = setTimeout(play, match ? BETWEEN_KILLS : WARM_UP);
}

function admit(name: string): Contestant {
  const player = { id: nextId++, name };
  players.add(player);
  console.log(`-- BOLT -- Player assigned ${player.id}`);
  console.log(`-- BOLT -- Registered player: ${player.id}`);
  timer ??= setTimeout(play, WARM_UP);
  return player;
}

function dismiss(player: Contestant): void {
  players.delete(player);
  console.log(`-- BOLT -- Unregistered player: ${player.id}`);
  if (players.size >= 2) return;
  clearTimeout(timer);
  play();
}

console.log('SIMULATED game server from the lobbyring demo. This is not Snapshot VR.');
process.on('SIGTERM', () => process.exit(0));
// A real server works harder for each player, which is what the dashboard's CPU chart shows.
setInterval(() => {
  for (const until = performance.now() + 1 + players.size; performance.now() < until; );
}, 100);
rmSync(door, { force: true });
const server = createServer((socket) => {
  createInterface({ input: socket })
    .on('error', () => socket.destroy())
    .once('line', (name) => {
      const player = admit(name);
      socket.on('close', () => dismiss(player));
    });
});
setTimeout(() => server.listen(door, () => console.log('Finished populating pool')), BOOT);
