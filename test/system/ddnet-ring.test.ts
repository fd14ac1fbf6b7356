import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DDNET_COMMAND, joinDdnet } from '../support/ddnet.ts';
import { alive, run, scratch, start, until } from '../support/harness.ts';
import { lobbyAt } from '../support/puppet.ts';

function ddnetRing(port) {
  const settings = `lobbies = 3\ncapacity = 2\nport = ${port}\nminuptime = "1s"\ntimeout = "4s"\nbrake = "1s"\n`;
  const cwd = scratch({ 'lobbyring.toml': `game = "ddnet"\ncommand = ${JSON.stringify(DDNET_COMMAND)}\n${settings}` });
  const lobbies = ['1', '2', '3'].map((id) => lobbyAt(join(cwd, 'state', id)));
  return {
    cwd,
    lobbies,
    up: () => start(['up'], { cwd, env: { HOME: cwd } }),
    running: () => lobbies.map((lobby) => lobby.has('up')),
  };
}

test('three real DDNet servers follow their real clients', async () => {
  const { cwd, lobbies, up, running } = ddnetRing(20100);
  const [one, two, three] = lobbies;
  const supervisor = up();
  const first = await one.idle();
  const players = [await joinDdnet(20100, 'Ada')];
  await one.players(1);
  expect(running()).toEqual([true, false, false]);

  players.push(await joinDdnet(20100, 'Bo'));
  await two.idle();
  expect(running()).toEqual([true, true, false]);
  const others = [await joinDdnet(20101, 'Cy'), await joinDdnet(20101, 'Di')];
  await three.idle();

  await run(['restart', '1'], { cwd });
  await until(() => one.waits().includes('restart waits: 2 players'));
  expect(await Promise.all(players.map((player) => player.stillPlaying()))).toEqual([true, true]);
  await players[0].leave();
  await until(() => one.waits().includes('restart waits: 1 player'));
  expect([await players[1].stillPlaying(), one.pid()]).toEqual([true, first]);
  await players[1].leave();
  await until(() => /lobby 1: stopped: restart was asked for.*lobby 1: started the game/s.test(supervisor.stderr));
  expect([alive(first), ...(await Promise.all(others.map((player) => player.stillPlaying())))]).toEqual([
    false,
    true,
    true,
  ]);

  for (const player of others) await player.leave();
  await until(() => running().join() === 'true,false,false' && one.has('idle'));
  const { stdout } = await run(['status', '--json'], { cwd });
  expect(JSON.parse(stdout).lobbies.map(({ state }) => state)).toEqual(['idle', 'stopped', 'stopped']);

  supervisor.child.kill('SIGTERM');
  expect(await supervisor.exit).toBe(0);
  const pids = [...supervisor.stderr.matchAll(/started the game \(pid (\d+)\)/g)].map(([, pid]) => pid);
  expect([pids.length >= 4, pids.filter(alive)]).toEqual([true, []]);
});

test('a real client stays connected and counted through kill -9 of the supervisor', async () => {
  const { lobbies, up } = ddnetRing(20110);
  const [one] = lobbies;
  const first = up();
  const pid = await one.idle();
  const player = await joinDdnet(20110, 'Ada');
  await one.players(1);
  first.child.kill('SIGKILL');
  await first.exit;
  const unseen = await joinDdnet(20110, 'Bo');
  up();
  await one.players(2);
  expect([one.pid(), await player.stillPlaying(), await unseen.stillPlaying()]).toEqual([pid, true, true]);
  await player.leave();
  await one.players(1);
});
