// CPU shares, the sandbox, schedules and `doctor`, under real systemd and cgroup v2 in the guest. The game is a puppet.
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { bootGuest } from '../guest/guest.ts';
import { ROOT, read } from '../support/harness.ts';
import { joins, killLine, leaves, MATCH_ENDS, matchLine } from '../support/puppet.ts';
import { eventually, PUPPET, ringIn, showJournalOnFailure } from '../system/host.ts';

const CGROUP_PIDFILES = 'cgroup:main?cpu.max=max+1000,cgroup:busy?cpu.max=max+1000,cgroup:idle?cpu.max=1000+10000';

/** Takes every upload, and notes its path. */
const BUCKET = `
require('http').createServer((request, response) => request.resume().on('end', () => {
  if (request.method !== 'PUT') return response.writeHead(404).end('<Error><Code>NoSuchKey</Code></Error>');
  require('fs').appendFileSync('/run/uploads', request.url + '\\n');
  response.end();
})).listen(9000, '127.0.0.1');
`;
const PUBLISHING = '[web]\n[sync]\nendpoint = "http://127.0.0.1:9000"\nmatchbucket = "matches"\nregion = "us-east-1"\n';

let guest;
let ring;

const cgroupOf = async (pid) => `/sys/fs/cgroup${await guest.sh(`sed s/^0::// /proc/${pid}/cgroup`)}`;

/** The share of a core that a cgroup uses over three seconds. */
async function share(cgroup) {
  const sample = `read _ used <'${cgroup}/cpu.stat'; echo $used $EPOCHREALTIME`;
  const [used, from, usedLater, to] = (await guest.sh(`${sample}; sleep 3; ${sample}`)).split(/\s/).map(Number);
  return (usedLater - used) / 1e6 / (to - from);
}

beforeAll(async () => {
  guest = await bootGuest();
  await guest.put('/etc/puppet', PUPPET);
  ring = ringIn(guest, '/srv/game');
});
beforeEach(() => showJournalOnFailure(guest));
afterAll(() => guest?.stop());

test('a spinning game gets a tenth of a core when idle, and nearly all of it once a player arrives', async () => {
  await ring.configure(2, 'systemd.design = "units"\nidlecpu = 10');
  await guest.sh(`mkdir -p ${ring.state}/1; touch ${ring.state}/1/spin`);
  await ring.command('install');
  const { pid } = (await ring.settles({ 1: 'idle' }))[1];
  const idle = await share(await cgroupOf(pid));
  expect(idle).toBeGreaterThan(0.07);
  expect(idle).toBeLessThan(0.13);

  await ring.say(1, joins(1001));
  await ring.settles({ 1: 'occupied' });
  // The guest has one core, which a mending pass may be sharing.
  const busy = await eventually(async () => {
    const used = await share(await cgroupOf(pid));
    return used > 0.85 && used;
  });
  console.log(`share of a core: idle ${idle.toFixed(3)}, busy ${busy.toFixed(3)}`);
  const { cpu } = JSON.parse(await ring.command('status --json')).lobbies[0];
  expect([cpu.idle > 0.2, cpu.busy > 2.5]).toEqual([true, true]);
  await guest.sh(`rm ${ring.state}/1/spin; kill $(pgrep -P ${pid})`);
});

test('a change waits for the player; then exit 6 restarts the lobby, with its own variables and hosts file', async () => {
  const { pid: before } = (await ring.running())[1];
  await guest.put('/etc/lobbyring/default/1.env', 'REGION=north\n');
  await guest.put('/etc/lobbyring/default/1.hosts', '127.0.0.1 master.example\n');
  expect(await ring.command('install')).toContain('restart lobby 1 once it is empty');
  await eventually(async () => (await ring.running())[1].waits[0] === 'restart waits: 1 player');
  await ring.say(1, leaves(1001));
  const { pid } = (await ring.settles({ 1: 'idle' }))[1];
  expect(pid).not.toBe(before);
  expect(await guest.sh('journalctl -u lobbyring@1 -o cat')).toContain('Scheduled restart job');
  expect((await guest.sh(`cat /proc/${pid}/environ`)).split('\0')).toContain('REGION=north');
  expect(await guest.sh(`cat /proc/${pid}/root/etc/hosts`)).toBe('127.0.0.1 master.example');
  expect(await guest.sh('stat -c %a /etc/lobbyring/default/1.env')).toBe('600');
  expect((await guest.run(`touch /proc/${pid}/root/var/lib/x`)).stderr).toContain('Read-only file system');
});

test('doctor finds a deaf path unit and a stopped one, and --fix mends both', async () => {
  expect((await ring.attempt('doctor')).code).toBe(0);
  // Frozen, so that the ring cannot mend itself first.
  await guest.sh('systemctl stop lobbyring-mend.timer lobbyring-mend.path lobbyring-mend.service');
  await guest.sh(`cd ${ring.state}; cp -a 1/stat 1/old; ln -sfn ../../1/gone 2/spec/peer`);
  await guest.sh(`cd ${ring.state}; systemctl restart lobbyring@2.path; mv 1/old 1/gone`);
  const { code, stdout } = await ring.attempt('doctor');
  expect([code, stdout]).toEqual([1, expect.stringContaining('lobbyring@2.path has stopped watching it')]);
  expect(stdout).toContain('lobbyring-mend.timer is stopped');
  expect(await ring.command('doctor --fix')).toContain('No faults.');
});

test('a second ring shares the host, serves its dashboard and publishes its records', async () => {
  const second = ringIn(guest, '/home/operator/league');
  await guest.put('/etc/bucket.cjs', BUCKET);
  await guest.sh('systemd-run -q node /etc/bucket.cjs');
  const keys = 'AWS_ACCESS_KEY_ID=a\nAWS_SECRET_ACCESS_KEY=b\nAWS_EC2_METADATA_DISABLED=true\n';
  await guest.put('/etc/lobbyring/league/sync.env', keys);
  await second.configure(1, `port = 28000\n[systemd]\nname = "league"\ndesign = "units"\n${PUBLISHING}`);
  await guest.sh('chmod 700 /home/operator');
  await second.command('install');
  const { pid } = (await second.settles({ 1: 'idle' }))[1];
  expect(await guest.sh(`stat -c %U /proc/${pid}`)).toBe('lobbyring-league');
  await second.say(1, joins(1001), matchLine(1), killLine(), MATCH_ENDS, leaves(1001));
  await eventually(async () => /^\/matches\/.*\/match\.json/m.test(await guest.sh('cat /run/uploads')));
  const get = `exec 3<>/dev/tcp/127.0.0.1/7464; printf 'GET /api/status HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n' >&3; cat <&3`;
  await eventually(async () => (await guest.sh(get)).includes(`"pid":${pid}`));

  const units = 'cd /etc/systemd/system; ls -d lobbyring* | sed s/@/@1/';
  expect(await guest.run(`systemd-analyze verify --man=no $(${units})`)).toEqual({ code: 0, stdout: '', stderr: '' });
  const [, score] = /exposure level for \S+ (\d+\.\d)/.exec(await guest.sh('systemd-analyze security lobbyring@1'));
  expect(read(join(ROOT, 'docs/systemd.md'))).toContain(`**${score}**`);

  const { pid: first } = (await ring.running())[1];
  await second.command('uninstall');
  expect((await ring.running())[1].pid).toBe(first);
});

test('downtime drains, holds after a reboot inside its window, and ends by itself', async () => {
  await guest.sh('date -s "2030-01-07 03:10 +0100"');
  await ring.say(1, joins(1001));
  await ring.settles({ 1: 'occupied' });
  await ring.configure(
    2,
    'systemd.design = "units"\nidlecpu = 10\n[schedule]\ntimezone = "Europe/Berlin"\ndowntime = ["Mon 03:00-09:00"]',
  );
  await ring.command('install');
  await eventually(async () => (await ring.running())[1].waits[0] === 'down waits: 1 player');
  await ring.say(1, leaves(1001));
  await ring.settles({});

  // As if the host had been off when the window began.
  await guest.sh(
    `systemctl stop lobbyring.target; rm ${ring.state}/*/flag/{down,.schedule}; touch ${ring.state}/1/flag/up`,
  );
  await guest.sh('touch -d "2030-01-07 04:00 +0100" /usr/lib/clock-epoch');
  await guest.reboot();
  await guest.sh('systemctl is-system-running --wait || true');
  expect((await ring.command('status')).match(/out of service for scheduled downtime/g)).toHaveLength(2);
  expect(await guest.sh('journalctl -b -o cat')).not.toContain('started the game');

  await guest.sh('date -s "2030-01-07 08:59:58 +0100"');
  await ring.settles({ 1: 'idle' });
  await guest.sh('systemctl stop lobbyring.target');
});

test.each([
  ['up', 'up', expect.stringMatching(/^idle-1-\w+$/)],
  ['lobby', `lobby --member=1 --pidfile=${CGROUP_PIDFILES}`, 'idle'],
])('%s throttles an idle game in a delegated cgroup', async (name, args, child) => {
  const own = ringIn(guest, `/srv/${name}`);
  await own.configure(1, name === 'up' ? 'idlecpu = 10' : '');
  await guest.sh(`chown -R lobbyring: /srv/${name}`);
  await guest.sh(`cd /srv/${name}; systemd-run -qdu own-${name} --uid=lobbyring -p Delegate=yes lobbyring ${args}`);
  const cgroup = await cgroupOf((await own.settles({ 1: 'idle' }))[1].pid);
  expect([cgroup.split('/').at(-1), await guest.sh(`cat ${cgroup}/cpu.max`)]).toEqual([child, '1000 10000']);
  await guest.sh(`systemctl stop own-${name}`);
});

test('with no delegation, idlecpu is a warning and a cgroup: pidfile is an error', async () => {
  const own = ringIn(guest, '/srv/up');
  const service = 'cd /srv/up; systemd-run -qd --uid=lobbyring';
  const refused = await guest.run(`${service} --pipe lobbyring lobby --member=1 --pidfile=${CGROUP_PIDFILES}`);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('is not delegated')]);
  await guest.sh(`${service} -u plain lobbyring up`);
  await own.settles({ 1: 'idle' });
  expect((await guest.sh('journalctl -u plain -o cat')).match(/idle games run unthrottled/g)).toHaveLength(1);
});
