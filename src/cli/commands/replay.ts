import type { Command } from 'commander';
import { loadDraft } from '../../games/load.ts';
import { replayLog } from '../../replay/replay-log.ts';
import { report, TIMELINE_HEADING, timelineRows } from '../../replay/report.ts';
import { plural, printable } from '../../text/terminal.ts';
import { examples } from '../options.ts';

interface Options {
  game: string;
  session?: string;
  json?: true;
  logdir?: string;
}

export function configure(command: Command): void {
  command
    .argument('<file>', "a plain or gzipped log, one of lobbyring's own, or - for standard input")
    .requiredOption('--game <name-or-path>', 'a bundled game, or a profile')
    .option('--session <name>', "the lobby's name, for its records")
    .option('--json', 'print one object instead of a timeline')
    .option('--logdir <dir>', 'write each match there as a record')
    .action(replay);
  examples(
    command,
    'lobbyring replay server.log --game mygame.toml',
    'lobbyring replay games.log.gz --game quake3 --logdir records',
  );
}

/** Settles also when the reader has gone. */
function print(text: string): Promise<void> {
  return new Promise((resolve) => void process.stdout.write(text, () => resolve()));
}

async function replay(file: string, { game: name, session, json, logdir }: Options): Promise<void> {
  const { game, gaps } = loadDraft(name, process.cwd());
  let [rows, begun] = ['', false];
  const pause = async (): Promise<void> => {
    if (rows === '') return;
    await print(begun ? rows : TIMELINE_HEADING + rows);
    [rows, begun] = ['', true];
  };
  const line = (...row: Parameters<typeof timelineRows>): void => {
    rows += timelineRows(...row);
  };
  const { summary, warnings } = await replayLog(file, game, { session, logdir, pause, line: json ? undefined : line });
  await pause();
  const written = logdir && `Wrote ${plural(summary.written, 'new record')} to ${logdir}.`;
  await print(json ? `${JSON.stringify(summary)}\n` : `${begun ? '\n' : ''}${report(summary, written)}`);
  for (const warning of [...warnings, ...gaps]) console.error(`lobbyring: ${printable(warning)}`);
}
