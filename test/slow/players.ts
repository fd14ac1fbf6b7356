// Debian's clients, each made to join a port on loopback with no screen, no sound and no master server.

import { chmodSync } from 'node:fs';
import { launch, scratch, until } from '../support/harness.ts';

/** Freeciv refuses to run as root. */
export const AS_NOBODY = ['setpriv', '--reuid', 'nobody', '--regid', 'nogroup', '--clear-groups'];

function client([program, ...args], { env = {}, files = {} } = {}) {
  const home = scratch(files);
  chmodSync(home, 0o777);
  const started = launch(program, args, { cwd: home, env: { HOME: home, SDL_AUDIODRIVER: 'dummy', ...env } });
  return Object.assign(started, { end: (signal = 'SIGKILL') => started.child.kill(signal) });
}

/** The name of a new X display. */
export async function display() {
  const xvfb = launch('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp', '-screen', '0', '800x600x24']);
  return `:${await until(() => xvfb.stdout.trim())}`;
}

const OFFSCREEN = { env: { SDL_VIDEODRIVER: 'offscreen' } };
const SMALL = ['gfx_fullscreen 0', 'gfx_screen_width 320', 'gfx_screen_height 240', 'gfx_limitfps 1', 'gfx_maxfps 30'];

const NEXUIZ = 'darkplaces -nexuiz -basedir /usr/share/games/nexuiz -nosound -window +cl_maxfps 10 +r_render 0';

/** On a busy machine, about one start in fifty of OpenTTD 13 resolves the address and then never dials it. */
function openttd(port, name, company = '') {
  const command = `openttd -c ./c.cfg -x -d net=5 -v null:ticks=100000000 -s null -m null -n 127.0.0.1:${port}${company}`;
  const dial = async () => {
    const started = client(command.split(' '), { files: { 'c.cfg': `[network]\nclient_name = ${name}\n` } });
    await until(() => started.stderr.includes('Attempting to connect'), 15_000).catch((error) => {
      started.end();
      throw error;
    });
    return started;
  };
  return until(dial);
}

export const CLIENTS = {
  teeworlds: (port, name) =>
    client(
      ['teeworlds', ...SMALL, `player_name ${name}`, 'cl_version_server 127.0.0.1', `connect 127.0.0.1:${port}`],
      OFFSCREEN,
    ),
  bzflag: (port, name) => client(['bzadmin', '-ui', 'stdboth', `${name}@127.0.0.1:${port}`]),
  openttd,
  freeciv: async (port, name) =>
    client([...AS_NOBODY, ...`freeciv-gtk3.22 -a -s 127.0.0.1 -p ${port} -P none -A none -n`.split(' '), name], {
      env: { DISPLAY: await display() },
    }),
  wesnoth: (port, name) =>
    client(['wesnoth-1.16', '--nosound', '--server', `127.0.0.1:${port}`, '--username', name], {
      env: { SDL_VIDEODRIVER: 'dummy' },
    }),
  cube2: (port, name, script = '') =>
    client(
      ['cube2', '-t0', '-w320', '-h240', `-xmaxfps 10; name ${name}; connect 127.0.0.1 ${port}; ${script}`],
      OFFSCREEN,
    ),
  nexuiz: (port, name) => client([...NEXUIZ.split(' '), '+name', name, '+connect', `127.0.0.1:${port}`], OFFSCREEN),
};
