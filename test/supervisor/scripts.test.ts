import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readBadStop } from '../../src/io/control/bad-stop.ts';
import { hiddenGame } from '../../src/io/process/scripts.ts';
import { alive, kill, put, read, scratch, until } from '../support/harness.ts';
import { groupOf } from '../support/puppet.ts';
import { end, scripted } from '../support/scripted.ts';

// The grace is ten minutes, so a stop that leans on it fails its test.

const QUIT = 'command = "quit"';
const LOOP = 'while true; do echo >>turns; server; done';
const SCRIPTS = [LOOP, 'server; read -n 1', 'server & sleep 1', 'server | tee log'];
const isPaused = (pid) => /\) T /.test(read(`/proc/${pid}/stat`));

describe.each(SCRIPTS)('under %s', (script) => {
  test('the game is known, counted, frozen, adopted and stopped', async () => {
    const game = await scripted(script, { profile: 'console = true\narrival = "1s"', config: 'freeze = "500ms"' });
    const first = game.up();
    const pid = await until(() => game.lobby.stat('status').state === 'frozen' && game.lobby.pid());
    expect(await game.log()).toContain(`ready ${pid}\n`);
    await until(() => game.processes().every(isPaused));
    await game.seat(1);
    if (script.includes('&')) await until(() => game.processes().length === 1);
    const cpu = async () => JSON.parse((await game.command('status', '--json')).stdout).lobbies[0].cpu.busy;
    const before = await cpu();
    await end(first, 'SIGKILL');
    expect((await game.command('status')).stdout).toContain('detached');
    game.dial('spin');
    game.dial('2 on');
    await game.adopt();
    await game.lobby.players(2);
    expect([game.lobby.pid(), (await cpu()) - before > 0.25]).toEqual([pid, true]);
    await game.seat(0);
    await until(() => isPaused(pid));
    await game.down();
    expect([game.diary(), await game.log()]).toEqual([
      ['started', 'SIGTERM', 'saved'],
      expect.stringContaining('goodbye'),
    ]);
  });

  test('a game that dies is a run that has ended', async () => {
    const game = await scripted(script, { profile: 'console = true', config: 'maxfails = 1' });
    game.up();
    kill(await game.lobby.idle());
    await until(() => game.processes().length === 0 && !game.lobby.pid());
    const { stdout } = await game.command('doctor');
    expect([stdout, game.diary()]).toEqual([expect.stringMatching(/the game (ended|exited|was ended)/), ['started']]);
    expect((await game.command('status')).stdout).toContain('failed');
  });
});

describe('a loop', () => {
  test.each([
    LOOP,
    `${LOOP} | tee log`,
    LOOP.replace('while true', 'for ((;;))'),
    LOOP.replace('true', '[ 1 ]'),
    'cd /; cd - >/dev/null\ntrap : TERM\nwhile :\ndo\n echo >>turns\n server\n sleep 600\ndone',
  ])('takes no other turn after a stop command: %j', async (script) => {
    const game = await scripted(script, { stop: QUIT });
    game.up();
    await game.lobby.idle();
    await game.down();
    expect([game.diary(), read(game.dir, 'turns')]).toEqual([['started', 'quit', 'saved'], '\n']);
  });

  test('over a game that writes to its world and dies before it is ready is not taken for a long save', async () => {
    const config = 'world = ["diary"]\nreadytimeout = "1s"\nmaxfails = 1';
    const game = await scripted('while true; do date +%N | dd of=diary; done', { stop: QUIT, config, grace: '1s' });
    const up = game.up();
    await until(() => up.stderr.includes('not ready in time') && game.processes().length === 0);
  });

  test('stays paused while no supervisor runs, and holds up no maintenance', async () => {
    const game = await scripted(`${LOOP} | tee log`, { profile: 'terminal = true', files: { hold: '' } });
    const first = game.up();
    await game.lobby.idle();
    game.lobby.order('down');
    await until(() => game.lobby.waits().includes('stopping'));
    await end(first, 'SIGUSR2');
    const maintained = game.command('maintain', '1', '--', 'cp', 'diary', 'copy');
    game.unset('hold');
    expect([(await maintained).code, read(game.dir, 'copy')]).toEqual([0, 'started\nSIGTERM\nsaved\n']);
    game.up();
    await game.down();
    expect(read(game.dir, 'turns')).toBe('\n');
  });

  test('that has been adopted is not taken for a game that was killed as it saved', async () => {
    const game = await scripted(LOOP, { stop: QUIT, config: 'world = ["diary"]' });
    const first = game.up();
    await game.lobby.idle();
    await end(first, 'SIGUSR2');
    const second = await game.adopt();
    await game.down();
    await end(second, 'SIGTERM');
    expect([game.diary(), readBadStop(join(game.lobby.dir, 'stat'))]).toEqual([['started', 'quit', 'saved'], null]);
  });

  const UNSEEN = 'for turn in $(seq 100); do server; done';
  test.each([UNSEEN, 'server; sleep 0.7; exec bash "$0"'])(
    'ends with the game in any other form: %s',
    async (script) => {
      const game = await scripted(script, { stop: QUIT });
      game.up();
      await game.lobby.idle();
      game.set('booting');
      await game.down();
      expect(game.diary().filter((line) => line === 'started')).toEqual(['started']);
    },
  );

  test.each([
    ['a command', QUIT, ['quit', 'saved', 'started', 'quit', 'saved']],
    ['a signal', '', ['SIGTERM', 'saved', 'started', 'SIGTERM', 'saved']],
  ])('that got round after %s to a booting game has the next one stopped too', async (_, stop, diary) => {
    const game = await scripted(`trap : TERM\n${LOOP}`, { stop, grace: '3s', files: { booting: '' } });
    const up = game.up();
    await until(() => read(game.dir, 'listening') === '\n');
    game.lobby.order('down');
    await until(() => read(game.dir, 'listening') === '\n\n');
    game.unset('booting');
    await until(() => game.processes().length === 0 && !game.lobby.pid());
    expect([game.diary(), up.stderr]).toEqual([diary, expect.not.stringMatching(/kill|crash/i)]);
  });

  test('that got round after a stop in its boot has the next game stopped by the next supervisor', async () => {
    const game = await scripted(LOOP, { stop: QUIT, grace: '3s', files: { booting: '' } });
    const first = game.up();
    await until(() => read(game.dir, 'listening') === '\n');
    game.lobby.order('down');
    await until(() => read(game.dir, 'listening') === '\n\n');
    await end(first, 'SIGKILL');
    game.unset('booting');
    await until(() => game.diary().includes('started'));
    game.up();
    await until(() => game.processes().length === 0 && !game.lobby.pid());
    expect(game.diary()).toEqual(['quit', 'saved', 'started', 'quit', 'saved']);
  });

  test('that got round while no supervisor ran keeps the player whom it let in', async () => {
    const game = await scripted(UNSEEN, { stop: QUIT });
    const first = game.up();
    const old = await game.lobby.idle();
    game.set('hold');
    game.lobby.order('down');
    await until(() => game.lobby.waits().includes('stopping'));
    await end(first, 'SIGKILL');
    game.unset('hold');
    await until(() => game.diary().length === 4);
    game.dial('1 on');
    await game.adopt();
    await until(() => game.lobby.waits().includes('down waits: 1 player') && game.lobby.pid() !== old);
    expect(alive(game.lobby.pid())).toBe(true);
    game.dial('0 on');
    await game.down();
    expect(game.diary()).toEqual(['started', 'quit', 'saved', 'started', 'quit', 'saved']);
  });
});

test('a game that has not heeded its stop command keeps the player whom it has let in', async () => {
  const game = await scripted('server', { stop: 'command = "1 on"', grace: '1s' });
  game.up();
  const pid = await game.lobby.idle();
  game.lobby.order('down');
  await until(() => game.lobby.waits().includes('down waits: 1 player'));
  expect([alive(pid), game.diary()]).toEqual([true, ['started']]);
  game.lobby.order('forcedown');
  await until(() => !game.lobby.pid());
  expect(game.diary()).toEqual(['started', 'SIGTERM', 'saved']);
});

test('a script may finish its work after the game, and its status is the run’s', async () => {
  const game = await scripted('server; sleep 1; cp diary copy', { stop: QUIT });
  const supervisor = game.up();
  await game.lobby.idle();
  await game.command('send', '1', 'quit');
  await until(() => supervisor.stderr.includes('the game exited cleanly'));
  expect(read(game.dir, 'copy')).toBe('started\nquit\nsaved\n');
});

test.each(['server &', 'nohup setsid server &', '(server | cat) &'])(
  'a game that is still starting when its script ends plays on, and is signalled for want of a console: %s',
  async (script) => {
    const game = await scripted(script, { stop: QUIT, files: { booting: '' } });
    const supervisor = game.up();
    const [, first] = await until(() => /started the game \(pid (\d+)/.exec(supervisor.stderr));
    await until(() => game.lobby.pid() && game.lobby.pid() !== Number(first));
    game.unset('booting');
    await game.lobby.idle();
    await game.down();
    expect(game.diary()).toEqual(['started', 'SIGTERM', 'saved']);
  },
);

test.each(['exec server > >(tee log)', 'server 2>&1 | sed -u s/x/x/ | tee log', 'tail -f /dev/null | server'])(
  'the game goes before what it is piped to or from: %s',
  async (script) => {
    const game = await scripted(script);
    game.up();
    await game.lobby.idle();
    await game.down();
    expect([game.diary(), await game.log()]).toEqual([
      ['started', 'SIGTERM', 'saved'],
      expect.stringContaining('goodbye'),
    ]);
  },
);

test('tee is spared before the game has a port, too', async () => {
  const game = await scripted(
    `sh -c 'trap "sleep 0.2; echo saving; echo saved >diary; exit" TERM; echo up; sleep 600 & wait' | tee log`,
  );
  game.up();
  await until(() => read(game.dir, 'log'));
  await game.down();
  expect(game.diary()).toEqual(['saved']);
});

test('a script that is killed leaves its game playing, and that is found without a journal', async () => {
  const game = await scripted('server; :');
  const first = game.up();
  const pid = await game.lobby.idle();
  await game.seat(1);
  kill(groupOf(pid));
  await game.seat(2);
  await end(first, 'SIGKILL');
  game.unset('state/1/stat/.run/journal');
  await game.adopt();
  await game.seat(3);
  expect([game.lobby.pid(), game.diary()]).toEqual([pid, ['started']]);
});

describe('a game that is started out of sight', () => {
  test.each([
    ['tmux new -d -s mc java -jar s.jar', 'tmux'],
    ['cd /srv && exec /usr/bin/tmux -L games new-session -d ./s', 'tmux'],
    ['if true; then screen -dmS mc ./s; fi', 'screen'],
    ['sudo docker run \\\n -d image', 'docker run'],
    ['docker compose -f a.yml up -d', 'docker compose'],
    ['podman start game', 'podman start'],
    ['# screen -dmS mc ./s\n./s', undefined],
    ['echo use screen or tmux new; ./s -screen 0', undefined],
    ['screen -S other -X quit; tmux kill-server; docker ps; ./s', undefined],
  ])('%j', (script, name) => {
    const dir = scratch({ 'start.sh': `#!/bin/sh\n${script}` });
    for (const argv of [['./start.sh'], ['bash', '-e', 'start.sh'], ['sh', '-ec', script]]) {
      expect(hiddenGame(argv, dir)?.match(/runs "(.*?)"/)[1]).toBe(name);
    }
  });

  test('by a script is explained in status and doctor', async () => {
    const game = await scripted('screen() { :; }\nscreen -dmS game server', { config: 'maxfails = 1' });
    game.up();
    await until(async () => (await game.command('status')).stdout.includes('failed'));
    for (const name of ['status', 'doctor']) {
      expect((await game.command(name)).stdout).toMatch(/runs "screen", which hides the game.*write the server's own/);
    }
  });

  test('is not supposed of a game that is in sight', async () => {
    const game = await scripted('docker() { :; }\ndocker start database\nserver');
    game.up();
    await game.lobby.idle();
    expect(game.lobby.problems()).toBe('');
  });

  test('by the command itself is refused before it starts', async () => {
    const { dir, command } = await scripted('');
    put(join(dir, 'lobbyring.toml'), 'game = "game.toml"\ncommand = ["tmux", "new", "-d", "./server"]');
    const { code, stdout } = await command('doctor');
    expect([code, stdout]).toEqual([1, expect.stringContaining('the command runs "tmux"')]);
  });
});

test('neither a game nor its prepare gets a credential that the config does not give it', async () => {
  const game = await scripted('env >game.env; server', { config: 'prepare = ["sh", "-c", "env >prepare.env"]' });
  put(join(game.dir, 'lobbyring.toml'), `${read(game.dir, 'lobbyring.toml')}AWS_REGION = "given"\n`);
  const names = [
    'AWS_SECRET_ACCESS_KEY',
    'AWS_REGION',
    'SNAPGS_SYNC_X',
    'RESTIC_PASSWORD',
    'B2_ACCOUNT_KEY',
    'DISCORD_WEBHOOK_URL',
  ];
  game.up({ ...Object.fromEntries(names.map((name) => [name, 'hush-hush'])), JAVA_HOME: '/jdk' });
  await game.lobby.idle();
  for (const file of ['game.env', 'prepare.env']) {
    expect(read(game.dir, file).split('\n')).toEqual(expect.arrayContaining(['AWS_REGION=given', 'JAVA_HOME=/jdk']));
    expect(read(game.dir, file)).not.toContain('hush-hush');
  }
});
