import { existsSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { type MemberConfig, withPlaceholders } from '../../config/lobby.ts';
import type { RingConfig } from '../../config/ring.ts';
import { type SystemdSettings, systemdSettings } from '../../config/systemd.ts';
import { isWithin } from '../../directories.ts';
import { UserError } from '../../errors.ts';
import { packagePath } from '../../package.ts';
import { findExecutable } from '../../process/executable.ts';
import { quote } from '../../text/terminal.ts';
import { type Layout, layoutOf } from './layout.ts';
import { type Access, isPrivateTree } from './sandbox.ts';

const SYSTEM_PATH = ['/usr/local/sbin', '/usr/local/bin', '/usr/sbin', '/usr/bin', '/sbin', '/bin', '/usr/games'];

/** A ring, and where on this host its units will find what they need. */
export interface Site {
  config: RingConfig;
  settings: SystemdSettings;
  layout: Layout;
  user: string;
  /** Node, and our own entry script. */
  lobbyring: [node: string, script: string];
  /** The games' PATH. */
  path: string[];
  /** The programs that the lobbies run, where they exist already. */
  programs: string[];
  /** What the games may reach, and what lobbyring alone needs. */
  games: Access;
  own: Access;
  notes: string[];
}

/** `elsewhere` is for another host's files: there the game need not be installed here. */
export function surveySite(config: RingConfig, elsewhere: boolean): Site {
  const settings = systemdSettings(config);
  const layout = layoutOf(settings.name);
  const node = realpathSync(process.execPath);
  const own = { readable: [node, codeRoot()], writable: [config.dir] };
  const notes = new Set<string>();
  // An account that the operator named may well own the home.
  const mayShow = (path: string): boolean => !isPrivateTree(path) || (!!settings.user && path.startsWith('/home/'));
  const workdirs = config.lobbies.map(({ cwd }) => cwd);
  for (const dir of workdirs.filter((dir) => !mayShow(dir))) {
    notes.add(`games will see only their own files in ${dir}; to show them more, set workdir or systemd.readable`);
  }
  const found = config.lobbies.flatMap((lobby) => findPrograms(lobby, elsewhere));
  const programs = [...new Set(found.map(({ file }) => file))];
  const beside = programs.flatMap((file) => [file, realpathSync(file)]).flatMap((file) => [file, dirname(file)]);
  const games = {
    readable: [...own.readable, ...[...beside, ...config.lobbies.flatMap(namedFiles)].filter(mayShow)],
    writable: [config.dir, ...workdirs.filter(mayShow), ...settings.writable],
  };
  games.readable.push(...settings.readable);
  const onPath = found.filter(({ searched }) => searched).map(({ file }) => dirname(file));
  const path = [
    ...new Set([...[...onPath, dirname(node)].filter((dir) => !SYSTEM_PATH.includes(dir)), ...SYSTEM_PATH]),
  ];
  for (const each of [...own.readable, ...games.writable, ...settings.readable, ...beside]) checkPath(each);
  const user = settings.user ?? layout.prefix;
  const lobbyring: Site['lobbyring'] = [node, packagePath('bin/lobbyring.js')];
  return { config, settings, layout, user, lobbyring, path, programs, games, own, notes: [...notes] };
}

/** Our package, with the modules that npm may have put beside it. */
function codeRoot(): string {
  const root = resolve(packagePath(''));
  const hoisted = !existsSync(join(root, 'node_modules/koffi')) && /^.*?\/node_modules(?=\/)/.exec(root)?.[0];
  return hoisted || root;
}

const UNFIT = /["'\\$:\p{Cc}]|\s$/u;

function checkPath(path: string): void {
  if (!UNFIT.test(path)) return;
  throw new UserError(`${quote(path, 200)} cannot stand in a unit; use a path with no quote, backslash, colon or $`);
}

function findPrograms(lobby: MemberConfig, elsewhere: boolean): { file: string; searched: boolean }[] {
  const { exe, prepare, game, cwd, env } = withPlaceholders(lobby, 'on start');
  const find = (name: () => string | undefined, mayBeMissing: boolean) => {
    try {
      const program = name();
      if (program === undefined) return [];
      return [{ file: findExecutable(program, cwd, env.PATH), searched: !program.includes('/') }];
    } catch (error) {
      if (mayBeMissing && error instanceof UserError) return [];
      throw error;
    }
  };
  return [
    ...find(() => prepare[0], elsewhere),
    // `prepare` may be what installs the game.
    ...find(() => exe[0] ?? game.launch?.find(cwd), elsewhere || prepare.length > 0),
  ];
}

/** Arguments that name files, such as a script or a .jar. */
function namedFiles(lobby: MemberConfig): string[] {
  const { exe, prepare } = withPlaceholders(lobby, 'on start');
  return [...exe, ...prepare]
    .filter((text) => text !== '' && !UNFIT.test(text))
    .map((text) => (isAbsolute(text) ? text : resolve(lobby.cwd, text)))
    .filter((path) => !isWithin(path, lobby.ring.dir) && existsSync(path));
}
