import { setMaxListeners } from 'node:events';
import { UserError } from '../../base/errors.ts';
import { ProgressLine } from '../../base/progress-line.ts';
import { printable } from '../../base/text/terminal.ts';
import { withLocalTimes } from '../../base/text/time.ts';
import { called } from '../../core/ring/explain.ts';
import { NoGame, type Target, withoutRepeats } from '../../run/chores/chore.ts';
import type { Host } from '../../run/host/find.ts';
import { type HostLobby, onlyLobby } from '../../run/host/lobbies.ts';
import { everyLobby, wholeHost } from '../../run/host/request.ts';
import { readLobbyStatus } from '../../run/status/read.ts';
import { describeWork } from './meter.ts';

export const LOBBIES_HELP = 'games by name, or single lobbies such as arena/2';
export const LOBBY_HELP = 'a game by name, or one of its lobbies such as arena/2 (default: the only one)';

/** For a command that takes a game and then a word. Where there is only one game, the word alone will do. */
export function gameAndWords(host: Host, words: readonly string[]): [string | undefined, string[]] {
  const [first = '', ...rest] = words;
  const only = onlyLobby(host);
  const namesIt = only && (first.split('/')[0] === only.ring.name || /^\d+$/.test(first));
  return words.length === 0 || (only && !namesIt && rest.length === 0) ? [undefined, [...words]] : [first, rest];
}

/** A sentence about a lobby, as the operator reads it. */
export function about({ label }: HostLobby, sentence: string): string {
  return printable(`${called(label)}: ${withLocalTimes(sentence, Date.now())}`);
}

const meter = new ProgressLine();

/** What a command's chore is given. Progress goes to standard error, and the same is not said twice running. */
export function targetsIn(host: Host, signal = new AbortController().signal): (each: HostLobby) => Target {
  const all = everyLobby(wholeHost(host));
  setMaxListeners(0, signal);
  return (each) => {
    const onProgress = withoutRepeats((text) => {
      meter.clear();
      console.error(about(each, text));
    });
    const onMeter = (doing: string, done: number, total: number): void =>
      meter.show(() => about(each, describeWork(doing, done, total, process.stderr.isTTY)));
    return { lobby: each.lobby, all, signal, onProgress, onMeter };
  };
}

/**
 * Does a chore in all the lobbies at once, and prints the sentences that it gives. A fault in one keeps it from no
 * other, and all are named at the end.
 */
export async function inEach(
  host: Host,
  lobbies: readonly HostLobby[],
  chore: (target: Target, each: HostLobby) => Promise<string[]>,
  signal?: AbortSignal,
): Promise<void> {
  const targetOf = targetsIn(host, signal);
  const results = await Promise.allSettled(
    lobbies.map(async (each) => {
      const sentences = await chore(targetOf(each), each).finally(() => meter.clear());
      for (const sentence of sentences) console.log(about(each, sentence));
    }),
  );
  const faults = lobbies.flatMap((each, index) => {
    const result = results[index];
    if (result?.status !== 'rejected') return [];
    const error: unknown = result.reason;
    if (signal?.aborted) return about(each, 'interrupted');
    if (error instanceof NoGame) return `${called(each.label)} ${error.predicate}`;
    if (!(error instanceof UserError)) throw error;
    return about(each, error.message);
  });
  if (faults.length > 0) throw new UserError(faults.join('\n'));
}

/** Of several lobbies, those that have a game. One that was named alone stays, so that its fault is told. */
export function withGames(lobbies: readonly HostLobby[], named: boolean): HostLobby[] {
  if (named && lobbies.length === 1) return [...lobbies];
  const running = lobbies.filter(({ lobby }) => readLobbyStatus(lobby).pid !== null);
  if (running.length === 0) throw new UserError('none of them is running');
  return running;
}

/** Aborted by Ctrl-C or SIGTERM, so that a chore can let go of what it holds. A closed terminal interrupts nothing. */
export function interruption(): AbortSignal {
  const interrupted = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interrupted.abort());
  process.on('SIGHUP', () => {});
  return interrupted.signal;
}
