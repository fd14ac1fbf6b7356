import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { nearest } from '../../base/directories.ts';
import { UserError } from '../../base/errors.ts';
import { roomToSave } from '../../core/world/room.ts';
import { ownerOf } from '../../io/process/owner.ts';
import type { Call, Reply } from '../../io/process/worker.ts';
import { readKnownWorld } from '../../io/world/known.ts';
import { packagePath } from '../../package.ts';
import type { MemberConfig } from '../../setup/config/lobby.ts';
import type { Target } from './chore.ts';

type Method<S, M extends keyof S> = Extract<S[M], (...args: never[]) => unknown>;

/** Calls a method of the object in a worker, one at a time. */
export type Remote<S> = <M extends keyof S & string>(
  method: M,
  ...args: Parameters<Method<S, M>>
) => Promise<Awaited<ReturnType<Method<S, M>>>>;

export interface Errand<Charge> {
  /** In the package. */
  script: string;
  /** Finishes "the process that". */
  does: string;
  /** Where it works. */
  paths: readonly string[];
  env?: NodeJS.ProcessEnv;
  /** It inherits this as its descriptor 4. */
  lock?: number;
  /** `reserve` is the bytes to leave free for the host's games to save. */
  charge(facts: { reserve: number; privileged: boolean }): Charge;
}

/**
 * Under sudo the worker is the account that owns the lobby, so that it writes nothing which a game could not. If that
 * account cannot pass through the directories above, such as an operator's home, it keeps root's right to read.
 */
function commandFor(
  lobby: MemberConfig,
  { script, paths }: Errand<unknown>,
): { argv: string[]; owner: { uid?: number; gid?: number }; privileged: boolean } {
  const argv = [process.execPath, packagePath(script)];
  const owner = ownerOf(lobby);
  const reaches = (path: string): boolean =>
    spawnSync('test', ['-e', nearest(path)], { ...owner, cwd: '/' }).status === 0;
  if (owner.uid === undefined || [...argv, ...paths].every(reaches)) return { argv, owner, privileged: false };
  const identity = [`--reuid=${owner.uid}`, `--regid=${owner.gid}`, '--clear-groups', '--no-new-privs'];
  const reading = ['--securebits=+no_setuid_fixup', '--inh-caps=+dac_read_search', '--ambient-caps=+dac_read_search'];
  return { argv: ['setpriv', ...identity, ...reading, ...argv], owner: {}, privileged: true };
}

/** Does some work with a process of its own. The process ends with the work, or with this one. */
export async function withWorker<Service, Charge, T>(
  target: Target,
  errand: Errand<Charge>,
  work: (call: Remote<Service>) => Promise<T>,
): Promise<T> {
  const { lobby, all, signal } = target;
  const { argv, owner, privileged } = commandFor(lobby, errand);
  const [program = '', ...args] = argv;
  const sizes = all.map(({ statdir }) => readKnownWorld(statdir) ?? { size: 0, largest: 0 });
  const charge = errand.charge({ reserve: Math.max(0, ...sizes.map(roomToSave)), privileged });
  const child = spawn(program, args, {
    cwd: '/',
    env: { ...process.env, ...errand.env },
    stdio: ['ignore', 'ignore', 'inherit', 'ipc', errand.lock ?? 'ignore'],
    detached: true,
    ...owner,
  });
  const gone = once(child, 'exit').catch(() => {});
  const send = (call: Call<Charge>): void => void child.send(call, () => {});
  send({ charge });

  const call: Remote<Service> = (method, ...args) =>
    new Promise((resolve, reject) => {
      const hear = (reply: Reply): void => {
        if ('progress' in reply) target.onMeter?.(...reply.progress);
        else child.off('message', hear);
        if ('failure' in reply) reject(new UserError(reply.failure));
        if ('value' in reply) resolve(reply.value as never);
      };
      child.on('message', hear);
      void gone.then(() =>
        reject(signal.aborted ? signal.reason : new UserError(`the process that ${errand.does} has ended`)),
      );
      send({ method, args });
    });
  const abandon = (): void => void child.kill();
  signal.addEventListener('abort', abandon);
  try {
    signal.throwIfAborted();
    return await work(call);
  } finally {
    signal.removeEventListener('abort', abandon);
    child.kill();
    await gone;
  }
}
