import type { Game } from '../games/game.ts';
import { readProc } from '../process/proc.ts';
import { doorsOf } from '../wire/doors.ts';

/** A row of /proc/net for a socket on this port that has no peer. */
function isBound(transport: string, port: number): boolean {
  const row = new RegExp(`:${port.toString(16).toUpperCase().padStart(4, '0')} 0+:0000 `);
  return ['', '6'].some((v6) => row.test(readProc(`self/net/${transport}${v6}`)));
}

/** The problem, if a game has not got the port that it was given because another program has. */
export function takenPort(game: Game, given: number | null, bound: number | undefined): string | undefined {
  if (given === null || given === bound) return undefined;
  const taken = doorsOf(game, given).find(({ transport, port }) => isBound(transport, port));
  if (!taken) return undefined;
  const instead = bound === undefined ? '' : `, so the game is on port ${bound}`;
  return `${taken.transport.toUpperCase()} port ${taken.port} is taken by another program${instead}; end that one, or change "port"`;
}
