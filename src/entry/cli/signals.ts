import { basename, dirname } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { onProcessRequest } from '../../io/control/request-socket.ts';
import type { Answers } from '../../io/control/requests.ts';
import { Watcher } from '../../io/control/watcher.ts';
import { isGoingDown, loginsHaveEnded, NO_LOGIN } from '../../io/process/machine.ts';
import { readProc } from '../../io/process/proc.ts';
import type { Supervisor } from '../../run/supervisor/events.ts';
import { say } from './say.ts';

/** npm passes on a Ctrl-C that the terminal has already sent us, and that echo must not count as a second one. */
const NPM_ECHO = 500;

interface Obedience {
  cannotDetach?: string | undefined;
  reload(dryRun: boolean): Promise<Answers['reload']>;
  /** SIGHUP stops the game now, as it did for snap-gs. Otherwise it reloads, as it does for daemons. */
  hangUpStops?: true;
}

/**
 * Hands this process's signals and requests to a supervisor, and gives its exit code. They are caught from before it is
 * made, so that none can end the process between a game's start and its supervision.
 */
export async function obey(
  make: () => Supervisor | Promise<Supervisor>,
  { cannotDetach, reload, hangUpStops }: Obedience,
): Promise<number> {
  const made = Promise.resolve().then(make);
  const on = (name: NodeJS.Signals, act: (supervisor: Supervisor) => unknown): void =>
    void process.on(name, () => void made.then(act).catch(() => {}));

  let drainedAt: number | undefined;
  let logins: Watcher | undefined;
  const halt = (supervisor: Supervisor): void => {
    say('the machine is going down: saving, and stopping in a moment');
    drainedAt ??= performance.now();
    logins?.close();
    supervisor.signal('halt');
  };
  const drain = (supervisor: Supervisor, message: string): void => {
    const first = drainedAt === undefined;
    drainedAt = performance.now();
    if (first && isGoingDown()) {
      halt(supervisor);
      return;
    }
    say(message);
    supervisor.signal('drain');
    // A shutdown sends nothing more to a service that is stopping already.
    const target = { path: dirname(NO_LOGIN), accepts: (name: string) => name === basename(NO_LOGIN) };
    logins ??= new Watcher([target], () => void (loginsHaveEnded() && halt(supervisor)));
    if (first && loginsHaveEnded()) halt(supervisor);
  };
  const stopNow = (supervisor: Supervisor, by: string): void => {
    say(`${by}: stopping now`);
    supervisor.signal('quit');
  };
  const detach = async (supervisor: Supervisor): Promise<null> => {
    const refusal = cannotDetach ?? (await supervisor.detach());
    if (refusal === undefined) return null;
    say(`cannot detach: ${refusal}`);
    throw new UserError(`cannot detach: ${refusal}`);
  };

  for (const name of ['SIGTERM', 'SIGINT'] as const) {
    on(name, (supervisor) => {
      if (drainedAt !== undefined && performance.now() - drainedAt < NPM_ECHO && startedByNpm()) return;
      drain(
        supervisor,
        drainedAt === undefined
          ? `${name}: draining, so each game stops once its players have left; send it again to stop now`
          : `${name}: stopping now`,
      );
    });
  }
  on('SIGPWR', halt);
  on('SIGQUIT', (supervisor) => stopNow(supervisor, 'SIGQUIT'));
  on('SIGHUP', (supervisor) => (hangUpStops ? stopNow(supervisor, 'SIGHUP') : reload(false)));
  on('SIGUSR2', detach);
  onProcessRequest(async (request) => {
    const supervisor = await made;
    if (request.type === 'detach') return detach(supervisor);
    if (request.type === 'reload') return reload(request.dryRun);
    // Unlike a signal, a request means the same however often it comes.
    if (request.force) stopNow(supervisor, 'quit --force');
    else if (drainedAt === undefined)
      drain(supervisor, 'quit: draining, so each game stops once its players have left');
    return null;
  });
  return (await made).done.finally(() => logins?.close());
}

const startedByNpm = (): boolean => readProc(`${process.ppid}/comm`).startsWith('npm');
