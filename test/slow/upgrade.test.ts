import { join } from 'node:path';
import { expect, test } from 'vitest';
import { joinDdnet } from '../support/ddnet.ts';
import { alive, launch, until } from '../support/harness.ts';
import { joins, killLine, leaves, MATCH_ENDS, matchLine, puppetRing } from '../support/puppet.ts';
import { realRing } from '../support/real-ring.ts';
import { matchesIn } from '../support/record-files.ts';
import { release1 } from '../support/release-1.ts';

const old = (cwd, ...args) =>
  launch(process.execPath, [join(release1(), 'bin/lobbyring.js'), ...args], { cwd, env: { HOME: cwd } });

test.each(['SIGUSR2', 'SIGKILL'])(
  'after %s, a game of 1.0 is adopted with its players, match and waiting restart',
  async (signal) => {
    const ring = puppetRing(2);
    const [one, two] = ring.lobbies;
    const first = old(ring.dir, 'up');
    const pid = await one.idle();
    one.say(joins(1001), joins(1002), matchLine(), killLine(1));
    await two.idle();
    await old(ring.dir, 'restart', '1').exit;
    await until(() => one.waits().includes('restart waits'));
    first.child.kill(signal);
    await first.exit;
    one.say(killLine(2));
    const second = ring.up();
    await until(() => second.stderr.includes('lobby 1: restart waits: match in progress, 2 players'));
    expect([one.pid(), second.stderr.includes('started the game')]).toEqual([pid, false]);
    one.say(killLine(3), MATCH_ENDS, leaves(1001), leaves(1002));
    await until(() => !alive(pid));
    const [match] = await until(() => matchesIn(join(one.dir, 'log')).length > 0 && matchesIn(join(one.dir, 'log')));
    expect([match.killData.length, match.partial]).toEqual([3, undefined]);
  },
);

test('a real client plays on through an upgrade from 1.0', async () => {
  const {
    cwd,
    lobbies: [one],
    up,
    command,
  } = realRing('ddnet', 25000, '', { count: 3 });
  const first = old(cwd, 'up');
  const pid = await one.idle();
  const player = await joinDdnet(25000, 'Wren');
  await one.players(1);
  await old(cwd, 'restart', '1').exit;
  expect([(await command('detach')).code, await first.exit]).toEqual([0, 0]);
  up();
  await until(() => one.stat('status').query.state === 'answers');
  expect([one.pid(), one.waits(), await player.stillPlaying()]).toEqual([pid, 'restart waits: 1 player', true]);
  await player.leave();
  await until(() => !alive(pid));
});
