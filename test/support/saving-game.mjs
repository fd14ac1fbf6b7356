// A stand-in game with a world to save: node saving-game.mjs PORT. It notes all that happens to it in `diary`. It takes
// SIGTERM or "quit" as a stop, and saves for as long as `hold` exists. Any other line or packet is printed.
import { createSocket } from 'node:dgram';
import { appendFileSync, existsSync, writeSync } from 'node:fs';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';

const note = (line) => appendFileSync('diary', `${line}\n`);
const print = (line) => writeSync(1, `${line}\n`);

async function stop(how) {
  note(how);
  do {
    await setTimeout(30);
    // With nothing to read its output, it dies here.
    print('saving');
  } while (existsSync('hold'));
  note('saved');
  print('goodbye');
  process.exit(0);
}

process.on('SIGTERM', stop);
// Node undoes an ignored SIGHUP, where a JVM or .NET keeps it.
if (/^SigIgn:.*[13579bdf]$/m.test(process.env.INHERITED ?? '')) process.on('SIGHUP', () => {});
createInterface(process.stdin).on('line', (line) => (line === 'quit' ? stop(line) : print(line)));
const socket = createSocket('udp4', (packet) => {
  if (String(packet) === 'spin') for (const from = process.cpuUsage(); process.cpuUsage(from).user < 300_000; );
  print(packet);
});
// RCON, at the same port. It admits anyone, and answers no command.
const rcon = createServer((link) => {
  link.on('error', () => {});
  link.on('data', (packet) => {
    if (packet.readInt32LE(8) === 3) link.write(Buffer.from([10, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 0, 0]));
    else stop(String(packet.subarray(12, -2)));
  });
});
if (process.env.RCON) rcon.listen(Number(process.argv[2]), '127.0.0.1');
if (existsSync('booting')) appendFileSync('listening', '\n');
while (existsSync('booting')) await setTimeout(30);
socket.bind(Number(process.argv[2]), '127.0.0.1', () => {
  note('started');
  print(`ready ${process.pid}`);
});
