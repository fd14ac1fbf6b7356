import { readdirSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { UserError } from '../errors.ts';
import { check, readToml } from '../input/toml.ts';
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
  return finished(loadDraft(nameOrPath, baseDir));
}

/** A game from a profile's keys. `source` names it in messages, and gives its name if it has none. */
export function gameFromProfile(data: unknown, source: string): Game {
  return finished(draft(source, () => check(source, profileSchema, data)));
}

/** A profile that may still be in the writing: good for a replay, and for a lobby once it has no gaps. */
export interface Draft {
  game: Game;
  gaps: string[];
}

export function loadDraft(nameOrPath: string, baseDir: string): Draft {
  if (nameOrPath === snapshotVr.name) return { game: snapshotVr, gaps: [] };
  const isPath = /\/|\.toml$/i.test(nameOrPath);
  if (!isPath && !bundledGames().includes(nameOrPath)) {
    throw new UserError(
      `${quote(nameOrPath)} is not a bundled game; use one of ${bundledGames().join(', ')}, or the path of a .toml profile`,
    );
  }
  const path = isPath ? resolve(baseDir, nameOrPath) : packagePath(`profiles/${nameOrPath}.toml`);
  return draft(path, () => readToml(path, profileSchema));
}

function finished({ game, gaps }: Draft): Game {
  if (gaps.length > 0) throw new UserError(gaps.join('\n'));
  return game;
}

function draft(source: string, read: () => CheckedProfile): Draft {
  let profile: CheckedProfile;
  try {
    profile = read();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    // People count the tables in a file from 1.
    const counted = (_: string, index: string, key?: string): string =>
      `: [[rule]] number ${Number(index) + 1}${key ? `, ${key}` : ''}: `;
    throw new UserError(error.message.replace(/: rule\.(\d+)(?:\.([^.:\s]+))?(?:\.\d+)?: /g, counted));
  }
  return { game: build(profile, source), gaps: gapsIn(profile).map((gap) => `${source}: rule: ${gap}`) };
}

const meaningsIn = (profile: CheckedProfile): Set<string> => new Set(profile.rule.flatMap((rule) => rule.means));

/** Without these a lobby would never start, or would stop under its players, or would never be empty again. */
function gapsIn(profile: CheckedProfile): string[] {
  const meant = meaningsIn(profile);
  const missing = (['ready', 'join', 'leave'] as const).filter(
    (meaning) => !profile.query && !meant.has(meaning) && (meaning === 'ready' || !meant.has('count')),
  );
  return missing.map(
    (meaning) => `none means "${meaning}"${meaning === 'ready' ? '' : ' or "count"'}; a lobby needs one, or a [query]`,
  );
}

function build(profile: CheckedProfile, source: string): Game {
  const name = profile.name ?? basename(source).replace(/\.toml$/i, '');
  const [stream = 'stdout', ...streams] = profile.terminal ? [] : profile.streams;
  const meant = meaningsIn(profile);
  const asksConsole = profile.query?.protocol === 'console';
  const game: Game = {
    name,
    title: profile.title ?? name,
    evidence: profile.evidence,
    capacity: profile.capacity,
    playsOnEmpty: profile.playsonempty,
    keepsChanges: profile.keepschanges,
    terminal: profile.terminal,
    console: profile.console || asksConsole || (profile.stop.command !== undefined && !profile.rcon),
    stop: profile.stop,
    readyTimeout: profile.readytimeout,
    adminTimeout: profile.admintimeout,
    arrival: profile.arrival,
    logs: {
      ready: meant.has('ready'),
      players: (meant.has('join') && meant.has('leave')) || (meant.has('count') && !asksConsole),
    },
    query: profile.query,
    wake: profile.wake,
    rcon: profile.rcon,
    say: profile.say,
    connect: profile.connect,
    init: profile.init,
    streams: [stream, ...streams],
    reader: (_context, memory) => new ProfileReader(profile, memory),
  };
  checkExamples(game, profile.examples, source);
  return game;
}
