import { basename } from 'node:path';
import type { Game } from '../games/game.ts';
import { LineSplitter } from '../process/lines.ts';
import { readAttribute } from '../records/attribute.ts';
import { parseName } from '../records/names.ts';
import { plural } from '../text/terminal.ts';
import { Filer } from './filing.ts';
import { readLog } from './log-source.ts';
import { Replay, type ReplayListener, type Summary } from './replay.ts';

export interface ReplayOptions extends Pick<ReplayListener, 'line'> {
  session?: string;
  logdir?: string;
  /** Called between chunks of the log, which waits for it. */
  pause?(): Promise<void>;
}

export interface ReplayResult {
  summary: Summary & { written: number };
  /** What could not be read. */
  warnings: string[];
}

/** An archive carries the name of its lobby. */
function sessionOf(path: string): string {
  try {
    const name: unknown = JSON.parse(readAttribute(path) ?? '').metadata.lobby;
    return typeof name === 'string' ? name : '';
  } catch {
    return '';
  }
}

/** Replays a file, or standard input for `-`, and writes its matches if there is a log directory. */
export async function replayLog(path: string, game: Game, options: ReplayOptions): Promise<ReplayResult> {
  const given = options.session ?? sessionOf(path);
  const session = given && game.launch ? game.launch.session(given) : given;
  const filer = options.logdir ? new Filer(options.logdir, session) : undefined;
  const replay: Replay = new Replay(
    game,
    session,
    { line: options.line, match: (match) => filer?.add(match, replay.archive) },
    parseName(basename(path, '.lock'))?.at,
  );
  let [dropped, returns] = [0, false];
  const lines = new LineSplitter(
    (line) => {
      returns ||= line.includes('\r');
      replay.take(line);
    },
    () => {
      dropped++;
      replay.skip();
    },
  );
  const warnings: string[] = [];
  for await (const chunk of readLog(path, (warning) => warnings.push(warning))) {
    lines.push(chunk);
    await filer?.flush();
    await options.pause?.();
  }
  lines.end();
  const summary = replay.finish();
  await filer?.flush();
  if (returns && summary.lines === 1)
    warnings.push("the log is one line; if its lines end in CR alone, pass it through tr '\\r' '\\n'");
  if (dropped > 0) warnings.push(`skipped ${plural(dropped, 'line')} of over 8 MiB`);
  if (replay.shortened > 0) {
    warnings.push(
      `skipped ${plural(replay.shortened, 'JSON line')} that the log holds only the start of; ` +
        'for matches, replay the Player.log that --debug keeps',
    );
  }
  return { summary: { ...summary, written: filer?.written ?? 0 }, warnings };
}
