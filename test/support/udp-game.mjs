// A stand-in game that speaks Quake 3's packets on loopback: node udp-game.mjs PORT. In its working directory, `humans`
// holds the count that it answers with, and `mute` keeps it from answering. It logs a join for each "getchallenge".
import { createSocket } from 'node:dgram';
import { existsSync, readFileSync } from 'node:fs';

const socket = createSocket('udp4');
let port = Number(process.argv[2]);
socket.on('error', () => (process.argv[3] === 'moves' ? socket.bind(++port, '127.0.0.1') : process.exit(255)));
socket.on('listening', () => console.log('ready'));
socket.on('message', (packet, from) => {
  const [word, challenge = ''] = packet.toString('latin1', 4).trim().split(' ');
  const answer = (text) => socket.send(Buffer.from(`\xff\xff\xff\xff${text}`, 'latin1'), from.port, from.address);
  const humans = existsSync('humans') ? Number(readFileSync('humans', 'utf8')) : 0;
  const info = `\\challenge\\${challenge}\\hostname\\Stand-in\\clients\\${humans}\\g_humanplayers\\${humans}`;
  if (word === 'getchallenge' || word === 'disconnect')
    console.log(`${challenge} ${word === 'disconnect' ? 'leaves' : 'joins'}`);
  else if (existsSync('mute')) return;
  else if (word === 'getinfo') answer(`infoResponse\n${info}`);
  else if (word === 'getstatus') answer(`statusResponse\n${info}\n`);
});
socket.bind(port, '127.0.0.1');
