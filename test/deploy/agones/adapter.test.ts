// Runs against a stand-in for Agones. With AGONES_SDK_SERVER set to the path of Agones's sdk-server, it runs against that.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { kill, read, run, scratch, until } from '../../support/harness.ts';
import { joins, killLine, leaves, MATCH_ENDS, matchLine, puppetLobby } from '../../support/puppet.ts';
import { sdkServer } from './sdk-server.ts';
import { standIn } from './stand-in.ts';

const REAL = process.env.AGONES_SDK_SERVER;
const READY = 'Finished populating pool';

/** From below the range that the kernel hands out, so that it stays free while a sidecar is away. */
async function freePort() {
  for (;;) {
    const port = 23000 + Math.floor(Math.random() * 1000);
    const server = createServer().listen(port, '127.0.0.1');
    if (await once(server, 'listening').catch(() => false)) {
      await new Promise((resolve) => server.close(resolve));
      return port;
    }
  }
}

/** A supervisor whose game prints what it is told to, and a sidecar that has not started yet. */
async function pod({ env = {}, args = [], counters = { players: { count: '0', capacity: '1' } } } = {}) {
  const port = await freePort();
  const sidecar = REAL ? sdkServer(REAL, port, await freePort(), { counters }) : standIn(port, { counters });
  onTestFinished(() => sidecar.stop());
  const game = puppetLobby({ script: ': >say; exec tail -s 0.05 -c +1 -f say' });
  const lobby = game.supervise(['--agones', ...args], { env: { AGONES_SDK_HTTP_PORT: port, ...env } });
  await until(() => read(game.dir, 'say') !== undefined);
  const get = async (path) => (await fetch(`http://127.0.0.1:${port}${path}`)).json();
  const pings = () => sidecar.calls().filter((call) => call === 'health').length;
  const status = () => game.stat('status');
  const state = async () => (await get('/gameserver')).status.state;
  return {
    sidecar,
    lobby,
    status,
    state,
    prints: game.say,
    reaches: (wanted) => until(async () => (await state()) === wanted),
    counts: (wanted) =>
      until(async () => {
        const { count, capacity } = await get('/v1beta1/counters/players');
        return `${count}/${capacity}` === wanted;
      }),
    stateCalls: () => sidecar.calls().filter((call) => call !== 'health'),
    /** Lets the supervisor's own clock run on: it pings twice a second. */
    morePings(count) {
      const target = pings() + count;
      return until(() => pings() >= target);
    },
  };
}

/** A stand-in for an empty S3 bucket, which notes what it is sent. */
async function bucket() {
  const server = createServer((request, response) => {
    const stored = request.method === 'PUT' && !store.down;
    if (stored) store.keys.push(request.url.split('?')[0]);
    const [status, code] = store.down ? [403, 'AccessDenied'] : [404, 'NoSuchKey'];
    const refusal = `<Error><Code>${code}</Code></Error>`;
    request.resume().on('end', () => (stored ? response.end() : response.writeHead(status).end(refusal)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const env = {
    SNAPGS_SYNC_ENDPOINT: `http://127.0.0.1:${server.address().port}`,
    SNAPGS_SYNC_MATCHBUCKET: 'matches',
    SNAPGS_SYNC_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  const store = { keys: [], down: false, env };
  return store;
}

async function readyPod(options = {}) {
  const started = await pod(options);
  await started.sidecar.start();
  started.prints(READY);
  await started.reaches('Ready');
  return started;
}

describe(REAL ? "with Agones's sdk-server" : 'with a stand-in for Agones', () => {
  test('a lobby is Ready from its log, Allocated while it has humans, and Shutdown when it ends', async () => {
    const { sidecar, lobby, prints, reaches, counts, stateCalls, morePings } = await pod();
    await until(() => lobby.stderr.includes('waiting for the sidecar'));
    await sidecar.start();
    await counts('0/10');
    await morePings(1);
    expect(stateCalls()).toEqual([]);
    prints(READY);
    await reaches('Ready');
    prints(joins(1001), joins(1002));
    await reaches('Allocated');
    await counts('2/10');
    const crowd = Array.from({ length: 12 }, (_, index) => 1001 + index);
    prints(...crowd.slice(2).map(joins));
    await counts('10/10');
    prints(...crowd.map(leaves));
    await reaches('Ready');
    await counts('0/10');
    lobby.child.kill('SIGTERM');
    expect(await lobby.exit).toBe(0);
    await reaches('Shutdown');
    expect(stateCalls()).toEqual(['ready', 'allocate', 'ready', 'shutdown']);
  });

  test('an outside allocation outlasts an early leaver and a crash, and the pings go on', async () => {
    const { sidecar, lobby, status, state, prints, counts, stateCalls, morePings } = await readyPod();
    await sidecar.allocate();
    await until(() => lobby.stderr.includes('Allocated from outside'));
    prints(joins(1001));
    await counts('1/10');
    prints(leaves(1001));
    await counts('0/10');
    await morePings(4);
    kill(status().pid);
    await until(() => status().state === 'respawning');
    await morePings(2);
    expect([await state(), stateCalls()]).toEqual(['Allocated', ['ready']]);
  });

  test('an outside allocation to which nobody comes ends at the no-show timeout', async () => {
    const { sidecar, reaches, stateCalls } = await readyPod({ env: { LOBBYRING_NOSHOW_TIMEOUT: '500ms' } });
    const before = performance.now();
    await sidecar.allocate();
    await until(() => stateCalls().length === 2);
    expect(performance.now() - before).toBeGreaterThanOrEqual(500);
    await reaches('Ready');
  });

  test('a restarted sidecar is told what it missed, and nothing that would undo an allocation', async () => {
    const { sidecar, lobby, status, prints, reaches, counts, stateCalls, morePings } = await readyPod();
    await sidecar.stop();
    prints(joins(1001));
    await until(() => status().players === 1);
    await sidecar.start('Ready');
    await reaches('Allocated');
    await counts('1/10');
    await sidecar.stop();
    await sidecar.start('Ready');
    await reaches('Allocated');
    expect(lobby.done).toBe(false);

    const late = await pod();
    late.prints(READY);
    await until(() => late.status().ready);
    await late.sidecar.start('Allocated');
    await late.counts('0/10');
    await Promise.all([late.morePings(2), morePings(1)]);
    expect([stateCalls(), late.stateCalls()]).toEqual([['ready', 'allocate', 'allocate'], []]);
  });

  test('records are published as they come, and the last ones before the shutdown', async () => {
    const store = await bucket();
    const { lobby, prints, reaches, stateCalls } = await readyPod({ env: store.env });
    prints(joins(1001), matchLine(0), killLine(), MATCH_ENDS);
    await until(() => store.keys.length === 1);
    await reaches('Allocated');
    lobby.child.kill('SIGTERM');
    await until(() => lobby.stderr.includes('draining'));
    store.down = true;
    prints(matchLine(1), killLine(), MATCH_ENDS, leaves(1001));
    await until(() => lobby.stderr.includes('keeping the pod'));
    expect(stateCalls()).toEqual(['ready', 'allocate']);
    store.down = false;
    expect(await lobby.exit).toBe(0);
    await reaches('Shutdown');
    expect(store.keys).toEqual(['000000', '000100'].map((time) => `/matches/lobby/2024/01/01/${time}/match.json`));
  });

  test('a game that fails for good shuts the server down, which needs no counter', async () => {
    const { lobby, status, reaches } = await readyPod({ args: ['--maxfails', '1'], counters: {} });
    kill(status().pid);
    expect(await lobby.exit).toBe(1);
    await reaches('Shutdown');
    expect(lobby.stderr).toContain('declare the counter "players"');
  });
});

test.each([
  [{ AGONES_SDK_HTTP_PORT: '' }, 'AGONES_SDK_HTTP_PORT: should be the port'],
  [{ AGONES_SDK_HTTP_PORT: '70000' }, 'AGONES_SDK_HTTP_PORT: should be the port'],
  [{ AGONES_SDK_HTTP_PORT: '', LOBBYRING_NOSHOW_TIMEOUT: '5 min' }, 'LOBBYRING_NOSHOW_TIMEOUT: "5 min" is not a'],
])('%o is refused before the game starts', async (env, message) => {
  const cwd = scratch({ game: 'touch ran' });
  const { code, stderr } = await run(['lobby', '--agones', '--session', 'x', '--exe', 'sh,game'], { cwd, env });
  expect([code, read(cwd, 'ran')]).toEqual([1, undefined]);
  expect(stderr).toContain(message);
});

test.each(['wake = true', 'sleep = "10m"', 'freeze = "1m"'])('%s is refused, with a reason', async (line) => {
  const cwd = scratch({ 'lobbyring.toml': `game = "ddnet"\ncommand = ["false"]\n${line}\n` });
  const { code, stderr } = await run(['lobby', '--member=1', '--agones'], {
    cwd,
    env: { AGONES_SDK_HTTP_PORT: '9358' },
  });
  expect([code, stderr]).toEqual([1, expect.stringContaining(`${line.split(' ')[0]}: cannot be used with --agones: `)]);
});
