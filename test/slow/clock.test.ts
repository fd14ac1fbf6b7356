import { expect, onTestFinished, test } from 'vitest';
import { bootGuest } from '../guest/guest.ts';
import { joins } from '../support/puppet.ts';
import { eventually, PUPPET, ringIn } from '../system/host.ts';

test("in a guest whose clock is really set, a drain goes on and an order's named time comes", async () => {
  const guest = await bootGuest();
  onTestFinished(() => guest.stop());
  const ring = ringIn(guest, '/srv/ring');
  const waitsFor = (pattern) => eventually(async () => pattern.test((await ring.running())[1].waits.join('\n')));
  await guest.put('/etc/puppet', PUPPET);
  await ring.configure(1);
  const pid = await guest.sh('cd /srv/ring; lobbyring up >log 2>&1 & echo $!');
  const before = await ring.settles({ 1: 'idle' });
  await ring.say(1, joins(1001));
  await ring.settles({ 1: 'occupied' });
  await ring.command('restart 1 --at +50m');
  await guest.sh(`kill ${pid}`);
  await waitsFor(/shutdown waits.*restart is set for/s);
  // Nothing but the step itself can make the supervisor look.
  await guest.sh('date -s "+1 hour"');
  await waitsFor(/shutdown waits.*restart waits/s);
  await guest.sh('date -s "-2 hours"');
  await ring.command('stop 1');
  await waitsFor(/shutdown waits.*stop waits.*restart waits/s);
  expect((await ring.running())[1]).toMatchObject({ pid: before[1].pid, players: 1 });
});
