import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { Duplex } from 'node:stream';
import { describeError, orNothing } from '../../../base/errors.ts';
import { packagePath } from '../../../package.ts';
import type { ChoreNews, ChoreRequest } from './actions.ts';

export type Outcome = Exclude<ChoreNews, { progress: string }>;

/** Under systemd a socket starts the process, in the games' sandbox and with none of this one's rights. */
async function reach(config: string, socket: string | undefined): Promise<Duplex> {
  if (socket) {
    const line = connect(socket);
    await once(line, 'connect');
    return line;
  }
  const { LOBBYRING_COMPANION: _, ...env } = process.env;
  const child = spawn(process.execPath, [packagePath('bin/lobbyring.js'), 'chore', '--config', config], {
    env,
    stdio: ['pipe', 'pipe', 'ignore'],
    detached: true,
  });
  await once(child, 'spawn');
  child.unref();
  return Duplex.from({ readable: child.stdout, writable: child.stdin });
}

const unreached = (error: unknown): Outcome => ({
  failure: `its process could not be reached: ${describeError(error)}`,
});

/**
 * Has a chore done in a process of its own, so that a restore goes on to its end when the dashboard is restarted.
 * It never rejects.
 */
export function askForChore(
  config: string,
  socket: string | undefined,
  request: ChoreRequest,
  onProgress: (text: string) => void,
): Promise<Outcome> {
  return reach(config, socket).then((line) => ask(line, request, onProgress), unreached);
}

function ask(line: Duplex, request: ChoreRequest, onProgress: (text: string) => void): Promise<Outcome> {
  return new Promise((resolve) => {
    const end = (outcome: Outcome): void => {
      resolve(outcome);
      line.destroy();
    };
    const broken = (error: unknown): void => end(unreached(error));
    line.on('error', broken).write(`${JSON.stringify(request)}\n`);
    createInterface({ input: line })
      .on('error', broken)
      .on('close', () => end({ failure: 'its process ended before it was done' }))
      .on('line', (text) => {
        const news: unknown = orNothing(() => JSON.parse(text));
        if (typeof news !== 'object' || news === null) return;
        if ('progress' in news) onProgress(String(news.progress));
        else if ('failure' in news) end({ failure: String(news.failure) });
        else if ('said' in news) end({ said: [news.said].flat().map(String) });
        else if ('value' in news) end({ value: news.value });
      });
  });
}
