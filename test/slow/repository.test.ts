import { execFileSync } from 'node:child_process';
import { appendFileSync, chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { put, read, run, scratch } from '../support/harness.ts';

test('lobbies that have archives all move to one new repository at once', async () => {
  const ring = (port) => `game = "minetest"\ncommand = ["true"]\nport = ${port}\nworld = ["world"]\n`;
  const cwd = scratch({
    'lobbyring.toml': 'rings = ["a", "b"]\n',
    'restic.env': 'RESTIC_PASSWORD=secret\n',
    'a/lobbyring.toml': ring(30110),
    'a/world/map': 'a',
    'b/lobbyring.toml': ring(30120),
    'b/world/map': 'b',
  });
  const command = (...args) => run(args, { cwd });
  expect((await command('backup', '--all')).code).toBe(0);
  appendFileSync(join(cwd, 'lobbyring.toml'), '[backup]\nrepository = "restic"\ncredentials = "restic.env"\n');
  expect(await command('backup', '--all')).toMatchObject({ code: 0 });
  expect(readdirSync(join(cwd, 'restic/keys'))).toHaveLength(1);
  put(join(cwd, 'b/world/map'), 'griefed');
  expect(await command('restore', 'b', '--yes')).toMatchObject({ code: 0 });
  expect(read(cwd, 'b/world/map')).toBe('b');
});

test('a snapshot from a clock that was ahead is not taken for the newest, nor kept in place of it', async () => {
  const restic = execFileSync('which', ['restic'], { encoding: 'utf8' }).trim();
  const cwd = scratch({
    'lobbyring.toml': `game = "minetest"\ncommand = ["true"]\nworld = ["world"]
[backup]\nrepository = "restic"\ncredentials = "restic.env"\nkeep = { last = 2, daily = 0, weekly = 0, monthly = 0 }\n`,
    'restic.env': 'RESTIC_PASSWORD=secret\n',
    'ahead/restic': `#!/bin/sh\n[ "$1" = backup ] && shift && set -- backup --time '2099-01-01 00:00:00' "$@"\nexec ${restic} "$@"\n`,
  });
  chmodSync(join(cwd, 'ahead/restic'), 0o755);
  for (const [map, env] of [['first', { PATH: `${cwd}/ahead:${process.env.PATH}` }], ['second'], ['third']]) {
    put(join(cwd, 'world/map'), map);
    expect(await run(['backup', '1'], { cwd, env })).toMatchObject({ code: 0 });
  }
  const [, older] = JSON.parse((await run(['backups', '--json'], { cwd })).stdout);
  put(join(cwd, 'world/map'), 'griefed');
  await run(['restore', '1', '--yes'], { cwd });
  expect(read(cwd, 'world/map')).toBe('third');
  await run(['restore', '1', older.id, '--yes'], { cwd });
  expect(read(cwd, 'world/map')).toBe('second');
});
