// The README's way from `init ddnet` to `install`, with a real server and client under real systemd in the guest.
import { execFileSync } from 'node:child_process';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bootGuest } from '../guest/guest.ts';
import { ROOT } from '../support/harness.ts';
import { eventually, ringIn, showJournalOnFailure } from './host.ts';

const SERVER = '/usr/games/DDNet-Server';
const DATA = ['autoexec_server.cfg', 'mapres', 'maps', 'maps7'];

/** Asks for its rank, which the server looks up in its database, and notes what is said. */
const CLIENT = `
const client = new (require('/opt/teeworlds').Client)('127.0.0.1', 8303, 'Alice');
client.once('snapshot', () => client.game.Say('/rank'));
client.on('message', ({ message }) => require('fs').appendFileSync('/run/heard', message + '\\n'));
client.connect();
`;

/** This machine's DDNet and the libraries that it loads, as files for the guest's /opt. */
function ddnetFiles() {
  const libraries = execFileSync('ldd', [SERVER], { encoding: 'utf8' }).match(/(?<==> )\S+/g);
  return {
    ...Object.fromEntries(libraries.map((path) => [`lib/${basename(path)}`, path])),
    'DDNet-Server': SERVER,
    ...Object.fromEntries(DATA.map((name) => [`ddnet/data/${name}`, `/usr/share/games/ddnet/data/${name}`])),
    teeworlds: join(ROOT, 'node_modules/teeworlds'),
  };
}

let guest;
beforeAll(async () => {
  guest = await bootGuest({ files: ddnetFiles() });
});
afterAll(() => guest?.stop());

test('the config that init writes for DDNet plays in the sandbox, and keeps its ranks', async () => {
  showJournalOnFailure(guest);
  await guest.sh(`cp -n /opt/lib/* /usr/lib/x86_64-linux-gnu/; install -D -t /usr/games /opt/DDNet-Server
    mkdir -p /usr/share/games /home/operator/ring; ln -s /opt/ddnet /usr/share/games/`);
  const ring = ringIn(guest, '/home/operator/ring');
  await ring.command('init ddnet');
  expect(await ring.command('install')).not.toContain('cannot write');
  const { pid } = (await ring.settles({ 1: 'idle' }))[1];

  await guest.put('/etc/client.cjs', CLIENT);
  await guest.sh('systemd-run -qu alice node /etc/client.cjs');
  await eventually(async () => (await guest.read('/run/heard'))[0]?.includes('Alice is not ranked'));
  expect((await ring.settles({ 1: 'occupied' }))[1].pid).toBe(pid);
  expect((await guest.run(`test -s ${ring.state}/game/ddnet-server.sqlite`)).code).toBe(0);
});
