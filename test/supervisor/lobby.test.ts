import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { alive, put, read, run, scratch, until } from '../support/harness.ts';
import { joins, killLine, leaves, matchLine, PUPPET, puppetLobby } from '../support/puppet.ts';
import { filesIn, gunzip, matchesIn } from '../support/record-files.ts';

async function running(options = {}, flags = []) {
  const lobby = puppetLobby(options);
  const supervisor = lobby.supervise(flags);
  return { lobby, supervisor, pid: await lobby.idle() };
}

describe('orders and signals', () => {
  test('stat files follow the game, a restart waits for it to empty, and all are cleared at the end', async () => {
    const { lobby, supervisor, pid } = await running({ files: { 'stat/full': 'stale' } }, [
      '--pidfile=main.pid,busy.pid,idle.pid',
    ]);
    expect([read(lobby.dir, 'stat/session'), lobby.has('full')]).toEqual(['"lobby"', false]);
    expect(read(lobby.dir, 'stat/up')).toMatch(/^"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"$/);
    expect(['main', 'busy', 'idle'].map((name) => Number(read(lobby.dir, `${name}.pid`)))).toEqual([
      supervisor.pid,
      pid,
      pid,
    ]);
    lobby.say(joins(1001), joins(1002), matchLine());
    await until(() => lobby.has('match'));
    lobby.order('restart');
    await until(() => supervisor.stderr.includes('restart waits: match in progress, 2 players'));
    expect([read(lobby.dir, 'stat/players'), lobby.has('idle'), lobby.has('lastidle')]).toEqual(['2', false, true]);
    lobby.say(leaves(1001), leaves(1002));
    expect([await supervisor.exit, alive(pid)]).toEqual([6, false]);
    expect(readdirSync(join(lobby.dir, 'stat')).filter((name) => !/^(\.|last)/.test(name))).toEqual([]);
  });

  test('controls protect a match with no log directory and no timeouts', async () => {
    const { lobby, supervisor } = await running({}, ['--logdir=', '--timeout=0', '--admintimeout=0']);
    lobby.say(joins(1001), matchLine());
    await lobby.players(1);
    lobby.order('forcestop');
    await until(() => lobby.waits().includes('forced stop waits: match in progress'));
    lobby.say('Upload complete');
    expect(await supervisor.exit).toBe(5);
    expect(supervisor.stdout).toMatch(/^1> \d\.\d{12}s Finished populating pool$/m);
  });

  test.each(['SIGTERM', 'SIGINT'])('%s drains, and a second one stops now and keeps the match', async (signal) => {
    const { lobby, supervisor, pid } = await running();
    lobby.say(joins(1001), matchLine(), killLine());
    await lobby.players(1);
    supervisor.child.kill(signal);
    await until(() => supervisor.stderr.includes('shutdown waits: match in progress, 1 player'));
    expect(alive(pid)).toBe(true);
    supervisor.child.kill(signal);
    expect([await supervisor.exit, alive(pid)]).toEqual([0, false]);
    expect(matchesIn(join(lobby.dir, 'log'))).toMatchObject([{ partial: true }]);
  });

  test.each(['SIGHUP', 'SIGQUIT'])('%s stops the game and exits 1', async (signal) => {
    const { supervisor, pid } = await running();
    supervisor.child.kill(signal);
    expect([await supervisor.exit, alive(pid)]).toEqual([1, false]);
  });

  test('the game can open /dev/stdout, and Disconnected ends it with 7', async () => {
    const lobby = puppetLobby({
      script: 'echo DisconnectedPlayers: 0; echo Disconnected >/dev/stdout; exec sleep 600',
    });
    expect(await lobby.supervise(['--maxfails=1']).exit).toBe(7);
  });
});

describe('no process outlives its lobby', () => {
  test('not one that ignores SIGTERM, nor one that left its session and holds the output', async () => {
    const script = `trap '' TERM; setsid env -i sleep 600 & echo $! >holder; setsid sleep 600 >/dev/null 2>&1 & echo $! >hidden; ${PUPPET[2]}`;
    const { lobby, supervisor, pid } = await running({ script });
    lobby.order('down');
    expect(await supervisor.exit).toBe(4);
    expect([pid, read(lobby.dir, 'holder').trim(), read(lobby.dir, 'hidden').trim()].filter(alive)).toEqual([]);
    expect(supervisor.stderr).toMatch(/sent SIGTERM.*sent SIGKILL/s);
  });

  test('one in a session of its own gets SIGTERM too, and holds nothing up', async () => {
    const { lobby, supervisor } = await running({ script: `setsid sleep 600 & echo $! >helper; ${PUPPET[2]}` });
    lobby.order('down');
    expect([
      await supervisor.exit,
      alive(read(lobby.dir, 'helper').trim()),
      supervisor.stderr.includes('SIGKILL'),
    ]).toEqual([4, false, false]);
  });

  test('nor a grandchild of a game that exits by itself', async () => {
    const lobby = puppetLobby({ script: 'sleep 600 & echo $! >grandchild' });
    expect(await lobby.supervise(['--maxfails=0']).exit).toBe(0);
    expect(alive(read(lobby.dir, 'grandchild').trim())).toBe(false);
  });

  test("a wrapper's real game gets its time to save", async () => {
    const files = {
      'real.sh': `trap 'until [ -e go ]; do sleep 0.05; done; echo saved >saved; exit' TERM; echo Finished populating pool; sleep 600 & wait`,
    };
    const { lobby, supervisor, pid } = await running({ script: 'sh real.sh; :', files });
    lobby.order('down');
    await until(() => !alive(pid));
    put(join(lobby.dir, 'go'), '');
    expect([await supervisor.exit, read(lobby.dir, 'saved')]).toEqual([4, 'saved\n']);
  });
});

describe('bad input', () => {
  test('a second supervisor is refused, and disturbs nothing', async () => {
    const { lobby, supervisor, pid } = await running();
    const listing = () => execFileSync('ls', ['-lAiR', '--full-time', 'stat', 'log'], { cwd: lobby.dir }).toString();
    await until(() => read(lobby.dir, 'log/lobby.log'));
    const before = listing();
    const second = lobby.supervise();
    expect([await second.exit, second.stderr]).toEqual([
      1,
      expect.stringContaining(`another supervisor (pid ${supervisor.pid})`),
    ]);
    expect([listing(), alive(pid)]).toEqual([before, true]);
  });

  test('a control that is huge, a FIFO or nonsense gets one message each, and ends nothing', async () => {
    const { lobby, supervisor, pid } = await running();
    lobby.order('forcedown', '');
    truncateSync(join(lobby.dir, 'spec/forcedown'), 2 ** 33);
    execFileSync('mkfifo', [join(lobby.dir, 'spec/down')]);
    lobby.order('restart', 'soon\n');
    await until(() => lobby.stat('.problems').length === 3);
    expect(lobby.problems()).toMatch(
      /down is rejected: it is not a regular file\n.*the limit is 4096\n.*"soon" is not a time/,
    );
    rmSync(join(lobby.dir, 'spec/down'));
    await until(() => lobby.stat('.problems').length === 2);
    expect([supervisor.stderr.match(/is rejected/g).length, alive(pid)]).toEqual([3, true]);
  });

  test.each([
    [['--exe=./missing'], /^cannot run \S+\/missing: there is no such file$/],
    [['--exe=no-such-server'], /^cannot run "no-such-server": it is not on PATH/],
    [['--exe=./plain'], /plain: it is not executable/],
    [[], /--exe/],
    [['--exe=true', '--statdir=plain/stat'], /^cannot write to \S+: not a directory; .*--statdir$/],
    [['--exe=true', '--logdir=/proc/lobbyring'], /^cannot write to \/proc\/lobbyring: .*--logdir$/],
    [['--exe=true', '--timeout=900'], /^--timeout: "900" is not a duration/],
    [['--exe=true', '--session='], /session/],
    [['--exe=true', '--game=chess'], /^--game: "chess" is not a bundled game/],
  ])('%j gets one clear message', async (flags, message) => {
    const cwd = scratch({ plain: '' });
    const { code, stderr } = await run(['lobby', '--session=s', ...flags], { cwd, env: { HOME: cwd } });
    expect([code, stderr.trimEnd().replace('lobbyring: ', '').split('\n')]).toEqual([
      1,
      [expect.stringMatching(message)],
    ]);
  });

  test('CRLF, invalid UTF-8, a 100 MiB line, torn JSON and an unended last line leave the state right', async () => {
    const torn = killLine().slice(0, 40);
    const head = Buffer.from(
      `Finished populating pool\r\n${joins(1001)}  \r\n\xff\xfe\0\r\n${matchLine()}\r\n${torn}\n`,
      'latin1',
    );
    const script = `cat head; head -c 104857600 /dev/zero; echo; echo '${joins(1002)}'; until [ -e go ]; do sleep 0.05; done; printf '%s' '${killLine()}'`;
    const lobby = puppetLobby({ script, files: { head } });
    const supervisor = lobby.supervise(['--maxfails=0']);
    await lobby.players(2);
    expect(lobby.stat('status')).toMatchObject({ state: 'match', drift: [{ kind: 'garbled', samples: [torn] }] });
    expect(lobby.problems()).toContain('over 8 MiB');
    put(join(lobby.dir, 'go'), '');
    expect(await supervisor.exit).toBe(0);
    expect(matchesIn(join(lobby.dir, 'log')).map(({ killData, partial }) => [killData.length, partial])).toEqual([
      [1, undefined],
    ]);
  });

  test('a recreated stat directory is filled again, and still protects the lobby', async () => {
    const { lobby } = await running();
    lobby.say(joins(1001));
    await lobby.players(1);
    execFileSync('mv', ['stat', 'gone'], { cwd: lobby.dir });
    await until(() => lobby.has('up') && lobby.stat('players') === 1 && lobby.has('.run/journal'));
    expect(await lobby.supervise().exit).toBe(1);
  });
});

describe('flags', () => {
  const ARGUMENTS = 'printf "%s\\n" "$@" >>arguments; echo "$@"; echo "$@" >&2';

  test('the flag directory beats the command line, which beats the environment', async () => {
    const lobby = puppetLobby({ script: ARGUMENTS, files: { 'flag/password': 'from-file\n' } });
    const env = {
      SNAPGS_LOBBY_SESSION: 'env',
      SNAPGS_LOBBY_PASSWORD: 'env',
      SNAPGS_LOBBY_LISTEN: '127.0.0.1:27002',
      SNAPGS_LOBBY_MAXFAILS: '0',
    };
    const supervisor = lobby.supervise(['--session=My Lobby', '--password=typed', '--debug'], { env });
    expect(await supervisor.exit).toBe(0);
    expect(read(lobby.dir, 'arguments').trim().split('\n').join(' ')).toBe(
      '-nographics -batchmode --hitdetectionmode authoritative --roomname My\u00a0Lobby -logMatchData --password from-file --bind-address 127.0.0.1:27002',
    );
    const log = join(lobby.dir, 'log');
    const logs = [
      supervisor.stderr,
      read(log, 'lobby.log'),
      read(log, 'Player-prev.log'),
      gunzip(log, filesIn(log, '.log.gz')[0]),
    ];
    expect(logs.map((text) => [text.includes('--password ***'), text.includes('from-file')])).toEqual(
      Array(4).fill([true, false]),
    );
  });

  test('a flag file applies from the next game start, also one that moves a directory', async () => {
    const { lobby, pid } = await running();
    put(join(lobby.dir, 'flag/session'), 'second\n');
    put(join(lobby.dir, 'flag/statdir'), 'moved/stat\n');
    put(join(lobby.dir, 'flag/timeout'), '15 min\n');
    await until(() => lobby.problems().includes('flag/timeout is rejected'));
    expect(lobby.stat('session')).toBe('lobby');
    process.kill(pid);
    await until(() => read(lobby.dir, 'moved/stat/session') === '"second"');
    expect(lobby.has('status')).toBe(false);
  });

  test('the executable is found in a Steam library', async () => {
    const home = scratch();
    const dir = join(home, '.steam/steam/steamapps/common/Snapshot VR Dedicated Server');
    mkdirSync(dir, { recursive: true });
    put(join(dir, 'snapshot_server.x86_64'), '#!/bin/sh\necho found');
    chmodSync(join(dir, 'snapshot_server.x86_64'), 0o755);
    const { code, stdout } = await run(['lobby', '--session=s', '--maxfails=0'], {
      cwd: scratch(),
      env: { HOME: home },
    });
    expect([code, stdout]).toEqual([0, expect.stringMatching(/s found\n$/)]);
  });
});
