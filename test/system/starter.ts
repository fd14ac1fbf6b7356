import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parse, stringify } from 'smol-toml';
import { expect } from 'vitest';
import { put, read, run, scratch, start } from '../support/harness.ts';
import { lobbyAt } from '../support/puppet.ts';

/** One lobby from the config that `init` writes for a game, on another port and with `more` added to its command. */
export async function starterLobby(game, port, { more = [], files = {} } = {}) {
  const dir = scratch(files);
  const options = { cwd: dir, env: { HOME: dir } };
  const command = (...args) => run(args, options);
  expect((await command('init', game)).code).toBe(0);
  const config = parse(read(dir, 'lobbyring.toml'));
  put(join(dir, 'lobbyring.toml'), stringify({ ...config, lobbies: 1, port, command: [...config.command, ...more] }));
  const lobby = lobbyAt(join(dir, 'state/1'));
  return Object.assign(lobby, {
    command,
    supervise: () => start(['lobby', '--config', 'lobbyring.toml', '--member', '1'], options),
    log: async () => (await command('logs', '1')).stdout,
  });
}

export function recordsIn(logdir) {
  const names = readdirSync(logdir).filter((name) => name.endsWith('-match.json.gz'));
  return names.map((name) => JSON.parse(gunzipSync(readFileSync(join(logdir, name)))));
}
