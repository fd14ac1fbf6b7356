import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { put, scratch, until } from '../../support/harness.ts';

const LOGGED = /(Ready|Allocate|Shutdown) request has been received|(Health) Ping Received/g;

/**
 * Agones's own sdk-server in its local mode, behind the stand-in's interface. That mode keeps nothing over a restart,
 * stamps no allocation and enforces no health check, so it proves the wire format.
 */
export function sdkServer(program, port, grpcPort, { counters }) {
  const file = join(scratch(), 'gameserver.json');
  const url = `http://127.0.0.1:${port}`;
  let log = '';
  let stop = async () => {};
  let outside = 0;
  return {
    calls() {
      const calls = [...log.matchAll(LOGGED)].map(([, call, ping]) => (call ?? ping).toLowerCase());
      let skip = outside;
      return calls.filter((call) => call !== 'allocate' || skip-- <= 0);
    },
    async start(state = 'Scheduled') {
      const numbers = Object.keys(counters).map((name) => [name, { count: 0, capacity: 1 }]);
      const status = { state, counters: Object.fromEntries(numbers) };
      put(file, JSON.stringify({ metadata: { name: 'lobby' }, spec: { health: { periodSeconds: 1 } }, status }));
      const ports = ['--http-port', String(port), '--grpc-port', String(grpcPort)];
      // Not `launch`, which would end it before the supervisor that still has to call it.
      const child = spawn(program, ['--local', '--file', file, '--address', '127.0.0.1', ...ports]);
      const closed = once(child, 'close');
      child.stderr.on('data', (text) => {
        log += text;
      });
      stop = async () => {
        child.kill('SIGKILL');
        await closed;
      };
      await until(async () => (await fetch(`${url}/gameserver`)).ok);
    },
    stop: () => stop(),
    async allocate() {
      outside++;
      await fetch(`${url}/allocate`, { method: 'POST', body: '{}' });
    },
  };
}
