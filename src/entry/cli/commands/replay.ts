import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { UserError } from '../../../base/errors.ts';
import { plural, printable, printableJson } from '../../../base/text/terminal.ts';
import { called } from '../../../core/ring/explain.ts';
import type { HostLobby } from '../../../run/host/lobbies.ts';
import type { Game } from '../../../setup/games/game.ts';
import { loadDraft } from '../../../setup/games/load.ts';
import type { Changes } from '../../../tools/replay/filing.ts';
import { replayLog } from '../../../tools/replay/replay-log.ts';
import { formatReplay, TIMELINE_HEADING, timelineRows } from '../../../tools/replay/report.ts';
import { configOption, examples } from '../options.ts';
import { write } from '../print.ts';

interface Options {
  game?: string;
  config: string;
  lobby?: string;
  session?: string;
  json?: true;
  shapes?: true;
  logdir?: string;
  undo?: true;
}

export function configure(command: Command): void {
  command
    .argument('<file>', "a plain or gzipped log, one of lobbyring's own, or - for standard input")
    .option('--game <name-or-path>', "a bundled game, or a profile (default: the config's)")
    .addOption(
      new Option(
        '--lobby <lobby>',
        'import its matches into this game, such as duel, or a lobby such as arena/1',
      ).conflicts('logdir'),
    )
    .addOption(configOption())
    .option('--logdir <dir>', 'write its matches to any directory instead')
    .option('--undo', 'remove the matches that importing this log added')
    .option('--session <name>', "the game's name, for its records")
    .option('--shapes', 'list every shape of line that no rule matched, not only the commonest')
    .option('--json', 'print one object instead of a timeline')
    .action(replay);
  examples(
    command,
    'lobbyring replay server.log --game mygame.toml',
    'lobbyring replay games.log.gz --lobby duel',
    'lobbyring replay games.log.gz --lobby duel --undo',
  );
}

/** The game to read the log as, and the lobby that gets its matches. The config is read only if one is missing. */
async function choose({ game, config, lobby }: Options): Promise<{ game: Game; gaps: string[]; into?: HostLobby }> {
  const draft = game === undefined ? undefined : loadDraft(game, process.cwd());
  if (draft && lobby === undefined) return draft;
  const [{ findConfig }, { oneLobby }, { openHost, readHost }] = await Promise.all([
    import('../../../run/host/find.ts'),
    import('../../../run/host/lobbies.ts'),
    import('../host.ts'),
  ]);
  const noGame = new UserError("--game: missing; name the log's game, or where it is to go, with --lobby");
  if (lobby === undefined && !existsSync(findConfig(config))) throw noGame;
  const host = lobby === undefined ? readHost(config) : openHost(config);
  const into = lobby === undefined ? undefined : oneLobby(host, lobby);
  const ring = into?.ring ?? (host.rings.length === 1 ? host.rings[0] : undefined);
  if (!ring) throw noGame;
  return { game: ring.game, gaps: [], ...draft, into };
}

function describeChanges({ written, replaced, removed }: Changes, place: string, undo: boolean): string {
  if (undo) return `Removed ${plural(removed, 'record')} from ${place}.`;
  const fuller = replaced > 0 ? `, and a fuller copy of ${plural(replaced, 'match', 'matches')}` : '';
  const warmUps = removed > 0 ? ` Removed ${plural(removed, 'record')} of what proved to be a warm-up.` : '';
  return `Wrote ${plural(written - replaced, 'new record')} to ${place}${fuller}.${warmUps}`;
}

async function replay(file: string, options: Options): Promise<void> {
  const { json, logdir, undo = false } = options;
  if (undo && logdir === undefined && options.lobby === undefined) {
    throw new UserError('--undo: say where the log was imported, with the same --lobby or --logdir');
  }
  const { game, gaps, into } = await choose(options);
  let [rows, begun] = ['', false];
  const pause = async (): Promise<void> => {
    if (rows === '') return;
    await write(begun ? rows : TIMELINE_HEADING + rows);
    [rows, begun] = ['', true];
  };
  const line = (...row: Parameters<typeof timelineRows>): void => {
    rows += timelineRows(...row);
  };
  const { summary, warnings } = await replayLog(file, game, {
    session: options.session ?? into?.lobby.session,
    logdir: into?.lobby.logdir ?? logdir,
    imported: into !== undefined,
    undo,
    shapes: options.shapes && Number.POSITIVE_INFINITY,
    // An import is wanted for its matches, and a long log's timeline would bury them.
    line: json || into || undo ? undefined : line,
    pause,
  });
  await pause();
  const place = into ? called(into.label) : logdir;
  const written = place && describeChanges(summary, place, undo);
  await write(json ? `${printableJson(summary)}\n` : `${begun ? '\n' : ''}${formatReplay(summary, written)}`);
  for (const warning of [...warnings, ...gaps]) console.error(`lobbyring: ${printable(warning)}`);
}
