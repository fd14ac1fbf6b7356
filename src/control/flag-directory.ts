import { join } from 'node:path';
import { FLAG_NAMES, FLAGS, type FlagName } from '../config/flags.ts';
import type { Flags, LobbyConfig } from '../config/lobby.ts';
import { describeError, UserError } from '../errors.ts';
import { LONGEST_DURATION } from '../text/duration.ts';
import { readSmallFile } from './small-file.ts';

/** A body that ends in a newline is plain text. One that does not is JSON, or else text all the same. */
export function parseFlagFile<Name extends FlagName>(name: Name, body: string): NonNullable<Flags[Name]> {
  const { kind, parse } = FLAGS[name];
  const json = kind === 'json' || !body.endsWith('\n') ? tryJson(body) : undefined;
  if (kind === 'duration' && typeof json === 'number') {
    if (json < 0 || json / 1e6 > LONGEST_DURATION) throw new UserError(`${json} is not a number of nanoseconds`);
    return parse(`${BigInt(Math.round(json))}ns`);
  }
  const text = typeof json === 'string' ? json : body.trim();
  if (/[\0\r\n]/.test(text)) throw new UserError('it should be a single line of text');
  return parse(text);
}

function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const DIRECTORIES: readonly FlagName[] = ['flagdir', 'specdir', 'statdir', 'logdir'];

/** The flag directory's overrides. A file that is rejected leaves its last good value in force. */
export function readFlagDirectory(baseline: LobbyConfig, lastGood: Partial<Flags>, problems: string[]): Partial<Flags> {
  const overrides: Partial<Flags> = {};
  const take = <Name extends FlagName>(name: Name): void => {
    try {
      const body = readSmallFile(join(baseline.flagdir, name))?.text;
      if (!body) return;
      if (name === 'flagdir') throw new UserError('the flag directory cannot move itself');
      if (baseline.ring && DIRECTORIES.includes(name))
        throw new UserError("a ring's directories are set by its config");
      const value = parseFlagFile(name, body);
      if (name === 'session') baseline.game.launch?.session(String(value));
      overrides[name] = value;
    } catch (error) {
      problems.push(`flag/${name} is rejected, and its last good value stays: ${describeError(error)}`);
      if (lastGood[name] !== undefined) overrides[name] = lastGood[name];
    }
  };
  if (baseline.flagdir) for (const name of FLAG_NAMES) take(name);
  return overrides;
}

export function withOverrides(baseline: LobbyConfig, overrides: Partial<Flags>): LobbyConfig {
  const ring = baseline.ring && { ...baseline.ring, holdertimeout: overrides.timeout ?? baseline.ring.holdertimeout };
  return { ...baseline, ...overrides, ring };
}
