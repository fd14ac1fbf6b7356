import { gameEndpoint } from '../../src/io/wire/endpoint.ts';
import { boundSockets } from '../../src/io/wire/sockets.ts';
import { DDNET_COMMAND, dialDdnet } from '../support/ddnet.ts';
import { launch, scratch, until } from '../support/harness.ts';
import { joinMinetest } from '../support/minetest.ts';
import { gameOf } from './support.ts';

const set = (settings) => Object.entries(settings).flatMap(([name, value]) => ['+set', name, String(value)]);
const NO_MASTERS = { sv_master1: 'localhost' };
const quakeAt = (host) =>
  set({
    com_standalone: 1,
    cl_motd: 0,
    ...NO_MASTERS,
    ...(host === '::1' ? { net_enabled: 2, net_ip6: host } : { net_enabled: 1, net_ip: host }),
  });

function inScratch(program, args, files = {}) {
  const home = scratch(files);
  return launch(program, args, { cwd: home, env: { HOME: home, SDL_VIDEODRIVER: 'offscreen' } });
}

/** By protocol: a real server on loopback that announces itself to nobody, its client, which gives a way to leave, and the line that shows a join. */
export const REAL = {
  ddnet: {
    command: (port) => DDNET_COMMAND.map((word) => word.replace('{port}', port).replace('{capacity}', '24')),
    client: (port) => dialDdnet(port, 'Wren').leave,
    ready: /server: version/,
    joined: /player has entered the game/,
  },
  quake3: {
    command: (port, host) => [
      'openarena-server',
      ...[...quakeAt(host), ...set({ dedicated: 1, net_port: port, net_port6: port, sv_hostname: 'Owls' })],
      ...['+map', 'oa_dm1', '+addbot', 'Sarge', '1', '+addbot', 'Grism', '1'],
    ],
    client(port, host) {
      const light = set({
        net_port: port + 20,
        net_port6: port + 20,
        s_initsound: 0,
        r_mode: 0,
        r_norefresh: 1,
        com_maxfps: 20,
      });
      const { child } = inScratch('openarena', [
        ...quakeAt(host),
        ...light,
        '+connect',
        host === '::1' ? `[::1]:${port}` : `${host}:${port}`,
      ]);
      return () => child.stdin.write('quit\n');
    },
    ready: /ClientBegin: 1/,
    joined: /ClientBegin: 2/,
  },
  minetest: {
    command: (port) =>
      `/usr/lib/minetest/minetestserver --config server.conf --port ${port} --world world --gameid minetest --verbose`
        .split(' ')
        .concat('--logfile', ''),
    files: (host) => ({
      // Its world is empty, so a player falls for ever. With no limit, the server would grow all the while.
      'server.conf': `bind_address = ${host}\nserver_announce = false\nipv6_server = false\nmg_name = singlenode\nmapgen_limit = 250\n`,
    }),
    client(port, host) {
      const { child } = joinMinetest(port, 'Wren', { host });
      return () => child.kill('SIGTERM');
    },
    ready: /listening on/,
    joined: /Wren .*joins game/,
  },
};

export async function startReal(protocol, port, host = '127.0.0.1') {
  const [program, ...args] = REAL[protocol].command(port, host);
  const server = inScratch(program, args, REAL[protocol].files?.(host));
  const log = () => server.stdout + server.stderr;
  const prints = (pattern) => until(() => pattern.test(log()), 180_000);
  await prints(REAL[protocol].ready);
  return {
    pid: server.pid,
    log,
    prints,
    endpoint: await until(() => gameEndpoint(boundSockets([server.pid]), port, gameOf(protocol))),
    async stop() {
      server.child.kill('SIGKILL');
      await server.exit;
    },
  };
}
