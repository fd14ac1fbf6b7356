import { writeFileSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { UserError } from '../../../base/errors.ts';
import { count, parseCount } from '../../../base/input/kinds.ts';
import { printable, quote } from '../../../base/text/terminal.ts';
import type { ActivityOptions } from '../../../tools/matches/queries/activity.ts';
import { SORTS } from '../../../tools/matches/queries/players.ts';
import * as report from '../../../tools/matches/report.ts';
import { runSql } from '../../../tools/matches/sql.ts';
import type { PlayerOptions } from '../../../tools/matches/types.ts';
import { addCommonOptions, type CommonOptions, withArchive } from '../matches/common.ts';
import { configureExport } from '../matches/export.ts';
import { argument, examples } from '../options.ts';

/** Rows in a table for people. JSON is for programs, and has them all. */
const PAGE = 50;

export function configure(command: Command): void {
  command.enablePositionalOptions(false).configureHelp({ showGlobalOptions: true });
  addCommonOptions(command);
  list(command.command('list'));
  show(command.command('show'));
  players(command.command('players'));
  arenas(command.command('arenas'));
  activity(command.command('activity'));
  sql(command.command('sql'));
  configureExport(command.command('export'));
  examples(command, 'lobbyring matches list --since 7d', 'lobbyring matches players --dir ~/old-records');
}

function limitOption(): Option {
  const help = `most rows; 0 for all (default: ${PAGE}, or all with --json)`;
  return new Option('-n, --limit <rows>', help).argParser(argument(parseCount));
}

/** Gets one page of rows, and says so when the default page has cut some off. */
async function page<Row>(
  command: Command,
  get: (limit: number) => Promise<Row[]>,
  print: (rows: Row[]) => Promise<void>,
): Promise<void> {
  const { limit, json } = command.optsWithGlobals<CommonOptions & { limit?: number }>();
  if (limit !== undefined || json) return print(await get(limit ?? 0));
  const rows = await get(PAGE + 1);
  await print(rows.slice(0, PAGE));
  if (rows.length > PAGE) console.error(`These are the first ${PAGE}; --limit 0 shows all.`);
}

function list(command: Command): void {
  command.description('List matches, newest first').addOption(limitOption());
  examples(command, 'lobbyring matches list --since 2022-09-01 --arena Dunes --player "Pellet Pia"');
  command.action(() =>
    withArchive(command, ({ archive, filter, print }) =>
      page(
        command,
        (limit) => archive.list(filter, { limit }),
        (rows) => print(rows, report.formatMatches),
      ),
    ),
  );
}

function show(command: Command): void {
  command.description("Show a match's scoreboard and round timeline");
  command.argument('[id]', 'an id from "matches list", or its first digits', 'last');
  examples(command, 'lobbyring matches show 3f9a', 'lobbyring matches show last --lobby 2');
  command.action((id: string) =>
    withArchive(command, async ({ archive, filter, print }) => {
      const match = await archive.show(id, filter);
      if (!match && id !== 'last') throw new UserError(`there is no match ${quote(id)}; "matches list" gives the ids`);
      await print(match ? [match] : [], (rows) => rows.map(report.formatMatch).join());
    }),
  );
}

function players(command: Command): void {
  command
    .description('Rank the players, or show one head to head against each opponent')
    .argument('[player]', 'a name or id, for the head to head')
    .addOption(new Option('--sort <column>', 'the column to rank by').choices(SORTS).default('kills'))
    .addOption(new Option('--by <key>', 'what makes a player one player').choices(['name', 'id']).default('name'))
    .option('--bots', 'treat bots as players')
    .addOption(limitOption());
  examples(command, 'lobbyring matches players --since 30d --sort ratio', 'lobbyring matches players "Pellet Pia"');
  command.action((player: string | undefined, options: PlayerOptions) =>
    withArchive(command, ({ archive, filter, print }) => {
      const hint = `Public copies of records name nobody${options.bots ? '' : ', and bots count only with --bots'}.`;
      if (player === undefined) {
        return page(
          command,
          (limit) => archive.players(filter, { ...options, limit }),
          (rows) => print(rows, report.formatPlayers, `No players. ${hint}`),
        );
      }
      return page(
        command,
        (limit) => archive.headToHead(player, filter, { ...options, limit }),
        (rows) => print(rows, report.formatRivals, `No kills of or by ${quote(player)}. ${hint}`),
      );
    }),
  );
}

function arenas(command: Command): void {
  command
    .description("Compare arenas' side balance and match length, or draw one's heat map")
    .option('--svg <file>', 'write the heat map of --arena; - for standard output')
    .option('--shooters', 'map where shooters stood, not their victims');
  examples(command, 'lobbyring matches arenas', 'lobbyring matches arenas --arena Dunes --svg dunes.svg');
  command.action(({ svg, shooters }: { svg?: string; shooters?: boolean }) =>
    withArchive(command, async ({ archive, filter, print }) => {
      if (shooters && svg === undefined) throw new UserError('--shooters is for a heat map; add --svg FILE');
      const rows = await archive.arenas(filter);
      if (svg === undefined) return print(rows, report.formatArenas);
      const arena = filter.arena ?? (rows.length === 1 ? rows[0]?.arena : undefined);
      if (!arena || rows.length === 0) {
        const known = (await archive.names('arena')).map((name) => quote(name)).join(', ') || 'none';
        throw new UserError(`--svg needs an --arena that has matches; the records have ${known}`);
      }
      const image = await archive.heatMap(arena, filter, shooters ? 'shooter' : 'victim');
      if (!image) throw new UserError(`no kill in ${quote(arena)} has a position; not every game logs them`);
      if (svg === '-') return void process.stdout.write(image);
      writeFileSync(svg, image);
      await print(rows, report.formatArenas);
      console.error(`Wrote ${printable(svg)}`);
    }),
  );
}

function activity(command: Command): void {
  command
    .description('Count matches and visits by hour of the week, and suggest when to close, from the last 90 days')
    .option('--timezone <zone>', "such as Europe/Berlin (default: this host's)")
    .option(
      '--quiet <percent>',
      "a quiet hour's most play, against the busiest hour's",
      argument(count(0, 99).parse),
      2,
    )
    .option('--bots', 'count matches that only bots played');
  examples(command, 'lobbyring matches activity --timezone Europe/Berlin --since 12w');
  command.action((options: ActivityOptions) =>
    withArchive(command, async ({ archive, filter, print, configFiles }) => {
      const result = await archive.activity(filter, options);
      const hint = 'No match has both a date and a human. Matches of bots count only with --bots.';
      await print(result.days > 0 ? result.hours : [], () => report.formatActivity(result, configFiles), hint);
    }),
  );
}

function sql(command: Command): void {
  command.description('Run a DuckDB query over the tables "matches", "kills" and "visits"').argument('<query>');
  examples(
    command,
    'lobbyring matches sql "DESCRIBE kills"',
    'lobbyring matches sql "SELECT weapon, count(*) AS n FROM kills GROUP BY weapon ORDER BY n DESC"',
  );
  command.action((query: string) =>
    withArchive(command, async ({ archive, filter, print }) => {
      const result = await runSql(archive, filter, query);
      const rows = result.rows.map((row) => Object.fromEntries(result.columns.map((name, at) => [name, row[at]])));
      await print(rows, () => report.formatSql(result), 'No rows.');
    }),
  );
}
