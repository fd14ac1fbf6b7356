import { readdirSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { check, readToml } from '../config/toml.ts';
import { UserError } from '../errors.ts';
import { packagePath } from '../package.ts';
import { quote } from '../text/terminal.ts';
import type { Game } from './game.ts';
import { checkExamples } from './profile/examples.ts';
import { ProfileReader } from './profile/reader.ts';
import { type CheckedProfile, profileSchema } from './profile/schema.ts';
import { snapshotVr } from './snapshot-vr/game.ts';

export type { Profile } from './profile/schema.ts';

export function bundledGames(): string[] {
  const files = readdirSync(packagePath('profiles')).filter((file) => file.endsWith('.toml'));
  return [snapshotVr.name, ...files.map((file) => basename(file, '.toml'))].sort();
}

/** A bundled game by its name, or a profile by its path, which has a slash or ends in .toml. */
export function loadGame(nameOrPath: string, baseDir: string): Game {
  if (nameOrPath === snapshotVr.name) return snapshotVr;
  const isPath = /\/|\.toml$/i.test(nameOrPath);
  if (!isPath && !bundledGames().includes(nameOrPath)) {
    throw new UserError(
      `${quote(nameOrPath)} is not a bundled game; use one of ${bundledGames().join(', ')}, or the path of a .toml profile`,
    );
  }
  const path = isPath ? resolve(baseDir, nameOrPath) : packagePath(`profiles/${nameOrPath}.toml`);
  return build(readToml(path, profileSchema), path);
}

/** A game from a profile's keys. `source` names it in messages, and gives its name if it has none. */
export function gameFromProfile(data: unknown, source: string): Game {
  return build(check(source, profileSchema, data), source);
}

function build(profile: CheckedProfile, source: string): Game {
  const name = profile.name ?? basename(source).replace(/\.toml$/i, '');
  const [stream = 'stdout', ...streams] = profile.terminal ? [] : profile.streams;
  const game: Game = {
    name,
    title: profile.title ?? name,
    evidence: profile.evidence,
    capacity: profile.capacity,
    playsOnEmpty: profile.playsonempty,
    keepsChanges: profile.keepschanges,
    terminal: profile.terminal,
    console: profile.console || profile.stop.command !== undefined,
    stop: profile.stop,
    readyTimeout: profile.readytimeout,
    adminTimeout: profile.admintimeout,
    init: profile.init,
    streams: [stream, ...streams],
    reader: (_context, memory) => new ProfileReader(profile, memory),
  };
  checkExamples(game, profile.examples, source);
  return game;
}
