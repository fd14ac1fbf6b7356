import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { describeError, UserError } from '../../../base/errors.ts';
import { withoutRepeats } from '../../../run/chores/chore.ts';
import { oneLobby } from '../../../run/host/lobbies.ts';
import type { ChoreNews, ChoreRequest } from '../../../tools/web/control/actions.ts';
import { onlyWatches, perform } from '../../../tools/web/control/perform.ts';
import { openHost } from '../host.ts';
import { interruption, targetsIn } from '../lobbies.ts';
import { describeWork } from '../meter.ts';
import { configOption } from '../options.ts';

const tell = (news: ChoreNews): void => console.log(JSON.stringify(news));

/** What `serve` has done for a member. The request is a line of JSON, and so is each answer. */
export function configure(command: Command): void {
  command.addOption(configOption()).action(async ({ config }: { config: string }) => {
    const lines = createInterface({ input: process.stdin }).on('error', () => lines.close());
    const request: ChoreRequest = JSON.parse((await once(lines, 'line'))[0]);
    const unheard = new AbortController();
    if (onlyWatches(request)) lines.on('close', () => unheard.abort());
    const signal = AbortSignal.any([interruption(), unheard.signal]);
    const onProgress = withoutRepeats((progress) => tell({ progress }));
    const began = performance.now();
    const onMeter = (doing: string, done: number, total: number): void => {
      // Work that is soon over is answered with its end.
      if (performance.now() - began > 5000) onProgress(describeWork(doing, done, total));
    };
    try {
      const host = openHost(config);
      const target = targetsIn(host, signal)(oneLobby(host, request.lobby));
      tell(await perform({ ...target, onProgress, onMeter }, request));
    } catch (error) {
      tell({ failure: signal.aborted ? 'it was interrupted' : describeError(error) });
      if (!signal.aborted && !(error instanceof UserError)) throw error;
    } finally {
      lines.close();
      process.stdin.unref?.();
    }
  });
}
