// One real Nomad server and two real clients in the guest. The game is a puppet, and the bucket is a stand-in.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { parse } from 'smol-toml';
import { afterAll, beforeAll, expect, onTestFailed, test } from 'vitest';
import { bootGuest } from '../guest/guest.ts';
import { ROOT, until } from '../support/harness.ts';
import { api, startClient, startServer } from './agents.ts';

const HOSTS = ['east', 'west'];
const BUCKET_PORT = 9000;
/** Seconds. Left to itself, Nomad kills a task 30 seconds after asking it to stop. */
const PAST_DEFAULT_LIMIT = 40;
/** Each of HCL, Nomad and its template engine would expand some of this. */
// biome-ignore lint/suspicious/noTemplateCurlyInString: it is meant for other programs
const PASSWORD = '`${node.class} $${x} %{if} {{ env "HOME" }} \\n \'é';

const CONFIG = `
game = "snapshot-vr"
command = ["sh", "/etc/puppet", "{dir}"]
lobbies = 2
port = 27002
password = ${JSON.stringify(PASSWORD)}

[sync]
endpoint = "http://127.0.0.1:${BUCKET_PORT}"
matchbucket = "matches"
matchregion = "us-east-1"

[nomad]
job = "ring-eu"
dir = "/srv/lobbyring"
memory = 700
`;

const PUPPET = `
[ -p "$1/feed" ] || mkfifo "$1/feed"
echo Finished populating pool
exec cat <>"$1/feed"
`;

/** Takes every upload, and notes its path and who signed it. */
const BUCKET = `
require('http').createServer((request, response) => request.resume().on('end', () => {
  const line = decodeURIComponent(request.url.split('?')[0]) + ' ' + request.headers.authorization + '\\n';
  if (request.method !== 'PUT') return response.writeHead(404).end('<Error><Code>NoSuchKey</Code></Error>');
  require('fs').appendFileSync('/run/uploads', line);
  response.end();
})).listen(${BUCKET_PORT}, '127.0.0.1');
`;

let guest;

/** Slowly, since each look takes time from what it waits for. */
const eventually = (check) => until(() => setTimeout(2000).then(check), 600_000);

const lobbyDir = (host) => `/hosts/${host}/lobbyring/state/1`;
const status = async (host) => JSON.parse(await guest.sh(`cat ${lobbyDir(host)}/stat/status`));
const allocations = async (host) =>
  (await api(guest, 'job/ring-eu/allocations')).filter((allocation) => allocation.NodeName === host);
const deployment = () => api(guest, 'job/ring-eu/deployment');

async function submit(config) {
  await guest.put('/root/lobbyring.toml', config);
  return guest.sh('cd /root && lobbyring install --nomad | tee ring.hcl');
}

const nomad = (args) => guest.sh(`CHECKPOINT_DISABLE=1 /opt/nomad ${args}`);
const runJob = () => nomad('job run -detach /root/ring.hcl');

/** Plays the sample match, as of that day, up to its first kill. Gives a function that plays the rest. */
async function startMatch(host, day) {
  const { name } = await status(host);
  const log = readFileSync(join(ROOT, 'test/fixtures/snapshot-vr/basic/input.log'), 'utf8');
  const lines = log.replaceAll('"lobby9/1/', `"${name}9/${day}/`).split(/(?<=\n)/);
  const firstKill = lines.findIndex((line) => line.startsWith('{"shooterId"'));
  const play = async (part) => {
    await guest.put('/run/lines', part.join(''));
    await guest.sh(`cat /run/lines >${lobbyDir(host)}/feed`);
  };
  await play(lines.slice(1, firstKill + 1));
  await eventually(async () => (await status(host)).state === 'match');
  return () => play(lines.slice(firstKill + 1));
}

const draining = async (host) => (await status(host)).waits.some((wait) => wait.startsWith('shutdown waits: match'));

async function expectKept(host, day) {
  const record = JSON.parse(await guest.sh(`zcat ${lobbyDir(host)}/log/2022-09-0${day}T19_05_09Z-match.json.gz`));
  expect(record.killData).toHaveLength(2);
  expect(record).not.toHaveProperty('partial');
  expect(await guest.sh('cat /run/uploads')).toMatch(
    new RegExp(`^/matches/Lobby\\s1\\s${host}/2022/09/0${day}/190509/match.json .*Credential=from-nomad/`, 'm'),
  );
}

function explainFailure() {
  onTestFailed(async () => {
    const logs = 'tail -n 30 /var/lib/nomad/*/alloc/*/alloc/logs/*.0; journalctl -n 60 -o cat -u "nomad-*"';
    console.error((await guest.run(logs)).stdout);
  });
}

beforeAll(async () => {
  guest = await bootGuest({ files: { nomad: join(process.env.LOBBYRING_TOOLS, 'bin/nomad') }, memory: 3072, cores: 2 });
  await guest.put('/etc/puppet', PUPPET);
  await guest.put('/etc/bucket.cjs', BUCKET);
  await guest.sh('useradd --system lobbyring; systemd-run -q node /etc/bucket.cjs');
  await startServer(guest, [BUCKET_PORT]);
  // The clients get exactly what the job's header tells an operator to give them.
  const optIn = [...(await submit(CONFIG)).matchAll(/^# {3}(.*\n)/gm)].map(([, line]) => line).join('');
  for (const host of HOSTS) await startClient(guest, host, [BUCKET_PORT], optIn);
  await eventually(async () => (await api(guest, 'nodes')).filter((node) => node.Status === 'ready').length === 2);
  const Items = { AWS_ACCESS_KEY_ID: 'from-nomad', AWS_SECRET_ACCESS_KEY: 'x', AWS_EC2_METADATA_DISABLED: 'true' };
  await eventually(() => api(guest, 'var/nomad/jobs/ring-eu', { Items }));
});

afterAll(() => guest?.stop());

test('each host runs a ring, under its own names and as its own user, and passes the health check', async () => {
  explainFailure();
  await runJob();
  await eventually(async () => (await deployment()).Status === 'successful');
  for (const host of HOSTS) {
    const lobby = await status(host);
    expect(lobby).toMatchObject({ state: 'idle', name: expect.stringMatching(`^Lobby\\s1\\s${host}$`) });
    expect(await guest.sh(`stat -c %U /proc/${lobby.pid}`)).toBe('lobbyring');
    expect(parse(await guest.sh(`cat /hosts/${host}/lobbyring/lobbyring.toml`)).password).toBe(PASSWORD);
  }
});

test('an update takes one host at a time, and waits for its match', async () => {
  explainFailure();
  const finish = { east: await startMatch('east', 1), west: await startMatch('west', 1) };
  await submit(`capacity = 4\n${CONFIG}`);
  await runJob();
  const [first, second] = await eventually(async () =>
    (await draining('east')) ? HOSTS : (await draining('west')) && HOSTS.toReversed(),
  );
  await guest.sh(`sleep ${PAST_DEFAULT_LIMIT}`);
  expect([await draining(first), await draining(second)]).toEqual([true, false]);

  await finish[first]();
  await eventually(() => draining(second));
  expect(await status(first)).toMatchObject({ state: 'idle', capacity: 4 });
  await finish[second]();
  await eventually(async () => {
    const { JobVersion, Status } = await deployment();
    return JobVersion === 1 && Status === 'successful';
  });
  expect(await status(second)).toMatchObject({ state: 'idle', capacity: 4 });
  for (const host of HOSTS) await expectKept(host, 1);
});

test("a drain in mid-match lets it finish, keeps its record, and leaves the other host's seat on offer", async () => {
  explainFailure();
  const seat = { state: 'idle', pid: (await status('west')).pid };
  const finish = await startMatch('east', 2);
  const { pid } = await status('east');
  const [{ NodeID }] = await allocations('east');
  const drain = nomad(`node drain -enable -yes ${NodeID}`);
  await eventually(() => draining('east'));
  expect(await Promise.race([drain, guest.sh(`sleep ${PAST_DEFAULT_LIMIT}; echo waiting`)])).toBe('waiting');
  expect(await status('east')).toMatchObject({ state: 'match', players: 2, pid });
  expect(await status('west')).toMatchObject(seat);

  await finish();
  await drain;
  expect((await allocations('east')).map((allocation) => allocation.ClientStatus)).toEqual(['complete', 'complete']);
  await expectKept('east', 2);
  expect(await status('west')).toMatchObject(seat);
  const [other] = await allocations('west');
  expect((await api(guest, 'service/ring-eu')).map((service) => service.NodeID)).toEqual([other.NodeID]);
});
