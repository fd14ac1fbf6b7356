import { type Command, Option } from 'commander';
import { lobbyDefaults } from '../../config/defaults.ts';
import { FLAG_NAMES, FLAGS, type FlagName, parseCount, parseList } from '../../config/flags.ts';
import type { Flags, LobbyConfig } from '../../config/lobby.ts';
import { describeError, UserError } from '../../errors.ts';
import { loadGame } from '../../games/load.ts';
import type { LobbyReport } from '../../status/types.ts';
import type { LobbyNews } from '../../supervisor/events.ts';
import { runLobby } from '../../supervisor/lobby.ts';
import { parseDuration } from '../../text/duration.ts';
import { parseSize } from '../../text/size.ts';
import { configOption, examples } from '../options.ts';
import { logNews, obeySignals } from '../signals.ts';

/** Settings beyond snap-gs's, which the flag directory does not override. */
const EXTRAS = {
  game: ['name-or-path', 'a bundled game, or a profile (default: snapshot-vr)'],
  capacity: ['count', "humans that make the lobby full (default: the game's)"],
  'drain-timeout': ['duration', 'the longest that SIGTERM waits for players to leave (default: 30m)'],
  prepare: ['program,arg...', 'a command to run before each start'],
  'prepare-timeout': ['duration', 'its time limit (default: 15m)'],
  logsize: ['size', 'text after which a log rotates (default: 32MB)'],
  logcap: ['size', 'disk that all logs may take (default: 256MB)'],
} as const;

type Options = Record<string, string | true | undefined> & { config: string; member?: string; agones?: true };

const variable = (flag: string): string => `SNAPGS_LOBBY_${flag.replace('-', '').toUpperCase()}`;

export function configure(command: Command): void {
  for (const name of FLAG_NAMES) {
    const { shows, help } = FLAGS[name];
    command.option(`--${name} ${shows ? `<${shows}>` : '[bool]'}`, help);
  }
  for (const [name, [shows, help]] of Object.entries(EXTRAS)) command.option(`--${name} <${shows}>`, help);
  command
    .addOption(
      new Option('--member <lobby>', 'take the settings of this lobby of the ring in --config').conflicts('game'),
    )
    .addOption(configOption())
    .option('--agones', 'be an Agones GameServer, through the SDK sidecar')
    .addHelpText(
      'after',
      `\nEach setting is also a variable: ${variable('session')}, ${variable('drain-timeout')} and so on.`,
    );
  examples(
    command,
    'lobbyring lobby --session="My Lobby" --specdir=spec --statdir=stat --logdir=log',
    'lobbyring lobby --game=ddnet --exe="DDNet-Server,sv_port 8303,sv_register 0" --statdir=stat',
  ).action(async (options: Options) => {
    const config = await configOf(options);
    // A service's processes all end with its main one.
    const cannotDetach = config.ring && process.env.INVOCATION_ID ? 'systemd would end the game' : undefined;
    const run = (onReport?: (report: LobbyReport) => void): Promise<number> => {
      const onNews = (news: LobbyNews): void =>
        news.type === 'report' ? onReport?.(news.report) : logNews(news, 'lobbyring: ');
      return obeySignals(
        () => runLobby(config, { echo: true, onNews }, Math.floor(performance.timeOrigin)),
        cannotDetach,
      );
    };
    process.exitCode = await (options.agones
      ? (await import('../../deploy/agones/adapter.ts')).runOnAgones(config, run)
      : run());
  });
}

/** The command line, then the environment, then the ring's config or the defaults. */
async function configOf(options: Options): Promise<LobbyConfig> {
  const given = <T>(flag: FlagName | keyof typeof EXTRAS, parse: (text: string) => T): T | undefined => {
    const typed = options[flag.replace(/-(.)/, (_, letter: string) => letter.toUpperCase())];
    const text = typed ?? (process.env[variable(flag)] || undefined);
    try {
      return text === undefined ? undefined : parse(String(text));
    } catch (error) {
      throw new UserError(`${typed === undefined ? variable(flag) : `--${flag}`}: ${describeError(error)}`);
    }
  };
  const base =
    options.member === undefined
      ? lobbyDefaults(given('game', (name) => loadGame(name, '.')) ?? loadGame('snapshot-vr', '.'))
      : await member(options.config, options.member);
  const flags: Partial<Flags> = {};
  const take = <Name extends FlagName>(name: Name): void => {
    flags[name] = given(name, FLAGS[name].parse) ?? base[name];
  };
  FLAG_NAMES.forEach(take);
  return {
    ...base,
    ...flags,
    capacity: given('capacity', parseCapacity) ?? base.capacity,
    draintimeout: given('drain-timeout', parseDuration) ?? base.draintimeout,
    prepare: given('prepare', parseList) ?? base.prepare,
    preparetimeout: given('prepare-timeout', parseDuration) ?? base.preparetimeout,
    logsize: given('logsize', parseSize) ?? base.logsize,
    logcap: given('logcap', parseSize) ?? base.logcap,
  };
}

async function member(file: string, id: string): Promise<LobbyConfig> {
  const { findLobby, loadRing } = await import('../../config/ring.ts');
  return findLobby(loadRing(file), id);
}

function parseCapacity(text: string): number {
  const count = parseCount(text);
  if (count === 0) throw new UserError('a lobby needs at least 1 seat');
  return count;
}
