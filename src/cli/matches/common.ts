import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { UserError } from '../../errors.ts';
import { Archive } from '../../matches/archive.ts';
import { parseMoment } from '../../matches/moment.ts';
import { ProgressLine } from '../../matches/progress-line.ts';
import { formatJson } from '../../matches/report.ts';
import { directoryLocation, type Location, ringLocation } from '../../matches/sources.ts';
import type { Filter, Progress, Skipped } from '../../matches/types.ts';
import { printable, quote } from '../../text/terminal.ts';
import { argument, configOption } from '../options.ts';

const MOST_NAMED = 20;

export interface CommonOptions extends Filter {
  config: string;
  dir?: string[];
  json?: boolean;
}

export interface Session {
  archive: Archive;
  filter: Filter;
  /** Prints rows as JSON or through `format`. With none, it says why that may be. */
  print<Row extends object>(
    rows: readonly Row[],
    format: (rows: readonly Row[]) => string,
    hint?: string,
  ): Promise<void>;
}

/** They belong to `matches` itself, so they may stand before the subcommand or after it. */
export function addCommonOptions(command: Command): void {
  const collect = (dir: string, dirs: string[] = []): string[] => [...dirs, dir];
  const moment = (edge: 'since' | 'until') => argument((text) => parseMoment(text, edge));
  command
    .addOption(configOption())
    .addOption(
      new Option('--dir <dir>', "read this directory, not the ring's; may be repeated")
        .argParser(collect)
        .conflicts('config'),
    )
    .option('--since <time>', 'from a date or time (UTC unless it has a zone), or an age such as 7d', moment('since'))
    .option('--until <time>', 'up to a time, or to the end of a date', moment('until'))
    .option('--lobby <name>', "a lobby's name, or its number in the ring")
    .option('--arena <name>', "an arena's name")
    .option('--player <name>', "a player's name or id")
    .option('--json', 'print an array of row objects');
}

export function wholeNumber(most: number): (text: string) => number {
  return argument((text) => {
    if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
    throw new UserError(`${quote(text)} is not a whole number from 0 to ${most}`);
  });
}

async function locate({ dir, config, lobby }: CommonOptions): Promise<{ location: Location; lobby?: string }> {
  if (dir) return { location: directoryLocation(dir), lobby };
  if (!existsSync(config)) {
    throw new UserError(
      `${config} does not exist; name a ring's config with --config, or a directory of records with --dir`,
    );
  }
  const ring = (await import('../../config/ring.ts')).loadRing(config);
  const numbered = ring.lobbies.find((member) => String(member.ring.id) === lobby);
  return { location: ringLocation(ring), lobby: numbered?.session ?? lobby };
}

export async function withArchive(command: Command, work: (session: Session) => Promise<void>): Promise<void> {
  const options = command.optsWithGlobals<CommonOptions>();
  const { since, until, arena, player } = options;
  if (since !== undefined && until !== undefined && since >= until)
    throw new UserError('--since is not before --until');
  const { location, lobby } = await locate(options);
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
    await work({ archive, filter, print });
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
