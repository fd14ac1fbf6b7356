// A process in which files are copied, fetched and checked, so that the supervisor's own stays small and quick.
import { getPriority, setPriority } from 'node:os';
import { describeError } from '../../base/errors.ts';

export type Call<Charge> = { charge: Charge } | { method: string; args: unknown[] };
export type Meter = (doing: string, done: number, total: number) => void;
export type Reply = { progress: Parameters<Meter> } | { value: unknown } | { failure: string };

/** On a small host, this work must not take the CPU from a game. */
const NICENESS = 10;
const PROGRESS_EVERY = 100;

/** Makes an object from the first message, and calls its methods as the later ones say. `end` is this process's last act. */
export function serve<Charge, Service>(
  make: (charge: Charge, progress: Meter) => Service,
  end: (service: Service | undefined) => void,
): void {
  let service: Service | undefined;
  let toldAt = 0;
  const tell = (reply: Reply): void => void process.send?.(reply, () => {});

  if (getPriority() < NICENESS) setPriority(NICENESS);

  process.on('message', async (call: Call<Charge>) => {
    if ('charge' in call) {
      service = make(call.charge, (...progress) => {
        if (performance.now() - toldAt < PROGRESS_EVERY) return;
        toldAt = performance.now();
        tell({ progress });
      });
      return;
    }
    try {
      tell({ value: (await Reflect.apply(Object(service)[call.method], service, call.args)) ?? null });
    } catch (error) {
      const path = error instanceof Error && 'path' in error ? `${error.path}: ` : '';
      tell({ failure: path + describeError(error) });
    }
  });

  // Whoever asked for the work has gone, so nothing that was under way can be trusted.
  for (const event of ['disconnect', 'SIGTERM'] as const) {
    process.on(event, () => {
      end(service);
      process.exit();
    });
  }
}
