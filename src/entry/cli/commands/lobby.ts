import { type Command, Option } from 'commander';
import { describeError, UserError } from '../../../base/errors.ts';
import type { LobbyReport } from '../../../core/lobby/report.ts';
import type { InTurn, LobbyNews } from '../../../run/supervisor/events.ts';
import { runLobby } from '../../../run/supervisor/lobby.ts';
import { type LobbyConfig, lobbyDefaults } from '../../../setup/config/lobby.ts';
import { collect, SETTINGS, type SettingName, settingsFrom } from '../../../setup/config/settings.ts';
import { loadGame } from '../../../setup/games/load.ts';
import { beFrugal } from '../frugal.ts';
import { configOption, examples } from '../options.ts';
import { logNews, say } from '../say.ts';
import { obey } from '../signals.ts';

type Options = Record<string, string | true | undefined> & { config: string; member?: string; agones?: true };

const variable = (flag: string): string => `SNAPGS_LOBBY_${flag.replace('-', '').toUpperCase()}`;

const flagOf = (name: SettingName): string => SETTINGS[name].flag ?? name;

export function configure(command: Command): void {
  for (const name of settingsFrom('flag')) {
    const { kind, help, default: otherwise } = SETTINGS[name];
    const shown = typeof otherwise === 'string' && otherwise !== '' ? ` (default: ${otherwise})` : '';
    command.option(`--${flagOf(name)} ${kind.shows ? `<${kind.shows}>` : '[bool]'}`, help + shown);
  }
  command
    .option('--game <name-or-path>', 'a bundled game, or a profile (default: snapshot-vr)')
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
    beFrugal();
    const config = await configOf(options);
    // A service's processes all end with its main one.
    const cannotDetach = config.ring && process.env.INVOCATION_ID ? 'systemd would end the game' : undefined;
    const ending = new AbortController();
    const inTurn: InTurn = async (start) => {
      if (!config.ring) return start.launch(true);
      const { lobbies } = (await import('../../../setup/config/ring.ts')).loadRing(options.config);
      return (await import('../../../run/chores/prepare.ts')).startInTurn(start, lobbies, ending.signal);
    };
    const run = (onReport?: (report: LobbyReport) => void): Promise<number> => {
      const onNews = (news: LobbyNews): void =>
        news.type === 'report' ? onReport?.(news.report) : logNews(news, 'lobbyring: ');
      let lobby: ReturnType<typeof runLobby>;
      const begin = (): typeof lobby => {
        lobby = runLobby(awake(config), { echo: true, onNews, inTurn }, Math.floor(performance.timeOrigin));
        return lobby;
      };
      const reload = async (dryRun: boolean) => {
        if (!config.ring) throw new UserError('"lobbyring lobby" has no config to reload');
        const fresh = awake(await configOf(options));
        if (!dryRun) lobby.send({ type: 'reconfigure', config: fresh });
        return { lines: [], warnings: [] };
      };
      return obey(begin, { cannotDetach, reload, hangUpStops: true });
    };
    process.exitCode = await (options.agones
      ? (await import('../../../tools/deploy/agones/adapter.ts')).runOnAgones(config, run)
      : run());
    ending.abort();
  });
}

/** One activation holds no port, so nobody could wake it. */
function awake(config: LobbyConfig): LobbyConfig {
  if (config.wake) say('lobbyring: wake and sleep need "lobbyring up"; this lobby runs without them');
  return { ...config, wake: false, sleep: 0 };
}

/** The command line, then the environment, then the ring's config or the defaults. */
async function configOf(options: Options): Promise<LobbyConfig> {
  const given = <T>(flag: string, parse: (text: string) => T): T | undefined => {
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
  return { ...base, ...collect(settingsFrom('flag'), (name) => given(flagOf(name), SETTINGS[name].kind.parse)) };
}

async function member(file: string, id: string): Promise<LobbyConfig> {
  const { findLobby, loadRing } = await import('../../../setup/config/ring.ts');
  return findLobby(loadRing(file), id);
}
