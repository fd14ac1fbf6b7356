import { expect, onTestFinished, test } from 'vitest';
import { bootGuest } from '../guest/guest.ts';
import { eventually, PUPPET, ringIn } from '../system/host.ts';

test("in systemd's sandbox, the dashboard's history outlives a restart", async () => {
  const guest = await bootGuest();
  onTestFinished(() => guest.stop());
  await guest.put('/etc/puppet', PUPPET);
  const ring = ringIn(guest, '/home/operator/league');
  await ring.configure(1, '[web]');
  await guest.sh('chmod 700 /home/operator');
  await ring.command('install');
  const request = 'GET /data/history HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n';
  const get = `exec 3<>/dev/tcp/127.0.0.1/7464; printf '${request}' >&3; tail -n 1 <&3`;
  const samples = async () => JSON.parse(await guest.sh(get));
  await eventually(async () => (await samples()).length > 1);
  const [first] = await samples();

  await guest.sh('systemctl restart lobbyring-serve');
  await eventually(samples);
  expect((await samples())[0]).toEqual(first);
  expect(await guest.sh('journalctl -u lobbyring-serve -o cat')).not.toContain('serve:');
});
