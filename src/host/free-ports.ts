import { UserError } from '../errors.ts';
import { readProc } from '../process/proc.ts';

const TCP_LISTEN = '0A';

/** The ports that any program on this machine has bound. Reading them disturbs nothing, as a trial bind could. */
export function boundPorts(): number[] {
  return ['udp', 'udp6', 'tcp', 'tcp6'].flatMap((table) =>
    [...readProc(`net/${table}`).matchAll(/^ *\d+: \w+:(\w{4}) \w+:\w{4} (\w\w)/gm)]
      .filter(([, , state]) => table.startsWith('udp') || state === TCP_LISTEN)
      .map(([, port = '']) => Number.parseInt(port, 16)),
  );
}

/** Rings are put this far apart, so that each can grow. */
const STRIDE = 10;

/** The game's usual port, or one a round distance above it, at which none of `needs(port)` is taken. */
export function firstFreePort(usual: number, needs: (port: number) => number[], taken: ReadonlySet<number>): number {
  for (let port = usual; Math.max(...needs(port)) <= 65535; port += STRIDE) {
    if (!needs(port).some((each) => taken.has(each))) return port;
  }
  throw new UserError(`no ports are free from ${usual} upward`);
}
