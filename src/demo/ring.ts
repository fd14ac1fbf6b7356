import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { loadRing, type RingConfig } from '../config/ring.ts';
import { packagePath } from '../package.ts';

/** An ordinary config, but for its simulated game and timeouts of seconds. */
export function demoRing(dir: string): RingConfig {
  const path = join(dir, 'lobbyring.toml');
  const settings = {
    game: 'snapshot-vr',
    command: [process.execPath, packagePath('dist/simulated-game.js'), '--door', 'door'],
    workdir: '{dir}',
    name: 'Simulated {lobby}',
    lobbies: 3,
    capacity: 4,
    minuptime: '2s',
    timeout: '5s',
    brake: '2s',
  };
  writeFileSync(path, stringify(settings));
  return loadRing(path);
}
