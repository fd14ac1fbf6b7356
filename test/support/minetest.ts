import { launch, scratch } from './harness.ts';

const CONFIG = `video_driver = null
enable_shaders = false
enable_sound = false
fps_max = 5
fps_max_unfocused = 5
serverlist_url =
update_information_url =
`;

/** Starts a real client that draws nothing and dials only this server. It does not wait for the join. */
export function joinMinetest(port, name, { host = '127.0.0.1', password = undefined } = {}) {
  const home = scratch({ 'client.conf': CONFIG });
  const args = ['--config', 'client.conf', '--go', '--address', host, '--port', String(port), '--name', name];
  if (password) args.push('--password', password);
  return launch('minetest', args, { cwd: home, env: { HOME: home, SDL_VIDEODRIVER: 'offscreen' } });
}
