import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { orNothing, UserError } from '../../../base/errors.ts';
import { ProgressLine } from '../../../base/progress-line.ts';
import { printable } from '../../../base/text/terminal.ts';
import { Archive } from '../../../tools/matches/archive.ts';
import { parseFilterTime } from '../../../tools/matches/filter-time.ts';
import { formatJson } from '../../../tools/matches/report.ts';
import {
  configFileOf,
  directoryLocation,
  hostLocation,
  type Location,
  ringLocation,
} from '../../../tools/matches/sources.ts';
import type { ConfigFile, Filter, Progress, Skipped } from '../../../tools/matches/types.ts';
import { argument, configOption, repeated } from '../options.ts';

const MOST_NAMED = 20;

export interface CommonOptions extends Filter {
  config: string;
  dir?: string[];
  ring?: string;
  json?: boolean;
}

export interface Session {
  archive: Archive;
  filter: Filter;
  /** Where a schedule for these records belongs. */
  configFiles: ConfigFile[];
  /** Prints rows as JSON or through `format`. With none, it says why that may be. */
  print<Row extends object>(
    rows: readonly Row[],
    format: (rows: readonly Row[]) => string,
    hint?: string,
  ): Promise<void>;
}

/** They belong to `matches` itself, so they may stand before the subcommand or after it. */
export function addCommonOptions(command: Command): void {
  const moment = (edge: 'since' | 'until') => argument((text) => parseFilterTime(text, edge));
  command
    .addOption(configOption())
    .addOption(
      new Option('--dir <dir>', "read this directory, not the config's; may be repeated")
        .argParser(repeated)
        .conflicts('config'),
    )
    .option('--since <time>', 'from a date or time (UTC unless it has a zone), or an age such as 7d', moment('since'))
    .option('--until <time>', 'up to a time, or to the end of a date', moment('until'))
    .addOption(new Option('--ring <game>', 'one game of a host').conflicts('dir'))
    .option('--lobby <name>', "a lobby's name or number; on a host, GAME or GAME/N")
    .option('--arena <name>', "an arena's name")
    .option('--player <name>', "a player's name or id")
    .option('--json', 'print an array of row objects');
}

interface Located {
  location: Location;
  lobby: string | undefined;
  configFiles: ConfigFile[];
}

async function locate({ dir, config, ring, lobby }: CommonOptions): Promise<Located> {
  if (dir) return { location: directoryLocation(dir), lobby, configFiles: [] };
  const [{ findConfig }, { findRing, lobbiesNamed, loneRing }, { readHost }] = await Promise.all([
    import('../../../run/host/find.ts'),
    import('../../../run/host/lobbies.ts'),
    import('../host.ts'),
  ]);
  if (!existsSync(findConfig(config))) {
    throw new UserError(`${config} does not exist; name a config with --config, or a directory of records with --dir`);
  }
  const whole = readHost(config);
  // A game with one lobby goes by its name.
  const game = whole.rings.find(
    ({ name, lobbies }) => lobbies.length === 1 && name === lobby && name === (ring ?? name),
  );
  if (game) return { location: ringLocation(game), lobby: undefined, configFiles: [configFileOf(game)] };
  const host = ring === undefined ? whole : { ...whole, rings: [findRing(whole, ring)], broken: [] };
  // In a lone ring, a number that is no lobby's may be a name that only old records have.
  const label = /^(?:(.+)\/)?\d+$/.exec(lobby ?? '');
  const ours = label && (label[1] === undefined || whole.rings.some(({ name }) => name === label[1]));
  const find = () => lobbiesNamed(host, lobby ?? '')[0];
  const picked = ours ? (loneRing(host) ? orNothing(find) : find()) : undefined;
  const only = picked?.ring ?? (ring === undefined ? loneRing(host) : host.rings[0]);
  return {
    location: only ? ringLocation(only) : hostLocation(host),
    lobby: picked?.lobby.session ?? lobby,
    configFiles: (only ? [only] : host.rings).map(configFileOf),
  };
}

export async function withArchive(command: Command, work: (session: Session) => Promise<void>): Promise<void> {
  const options = command.optsWithGlobals<CommonOptions>();
  const { since, until, arena, player } = options;
  if (since !== undefined && until !== undefined && since >= until)
    throw new UserError('--since is not before --until');
  const { location, lobby, configFiles } = await locate(options);
  const filter = { since, until, lobby, arena, player };
  const line = new ProgressLine();
  const reading = ({ done, total }: Progress): string =>
    `Indexing: ${done} of ${total} new files (${Math.floor((100 * done) / total)}%)`;
  const archive = new Archive(location, {
    onProgress: (progress) => (progress ? line.show(() => reading(progress)) : line.clear()),
    onWait: () => line.show(() => `Waiting for another process to update ${printable(location.index)}`),
  });
  const print: Session['print'] = async (rows, format, hint = 'Nothing fits the filters.') => {
    if (options.json) console.log(formatJson(rows));
    else if (rows.length > 0) console.log(format(rows));
    if (rows.length > 0) return;
    const places = location.sources.map(({ dir }) => dir).join(', ');
    if ((await archive.count()) === 0) console.error(`No match records in ${printable(places)}.`);
    else console.error((await archive.count(filter)) === 0 ? 'No match fits the filters.' : hint);
  };
  try {
    await work({ archive, filter, print, configFiles });
  } finally {
    warnOf(archive.skipped);
    await archive.close();
  }
}

function warnOf(skipped: readonly Skipped[]): void {
  for (const { path, reason } of skipped.slice(0, MOST_NAMED)) {
    console.error(`lobbyring: skipped ${printable(`${path}: ${reason}`)}`);
  }
  if (skipped.length <= MOST_NAMED) return;
  console.error(`lobbyring: and ${skipped.length - MOST_NAMED} more; "matches sql 'FROM skipped'" lists them all`);
}
