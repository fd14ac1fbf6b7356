import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { RingConfig } from '../config/ring.ts';
import { readRingStatus } from '../status/read.ts';

const NAMES = ['Otter', 'Heron', 'Lynx', 'Marten', 'Puffin', 'Stoat', 'Ibex', 'Wren', 'Newt', 'Vole'];
const BETWEEN_PLAYERS = 900;
const PEAK = 8000;
const LULL = 9000;
const LOOK_AGAIN = 200;

/** One evening in miniature: simulated players arrive, each taking the first free seat, play a while, and leave. */
export async function oneWave(config: RingConfig, signal: AbortSignal, say: (message: string) => void): Promise<void> {
  const seated: Socket[] = [];
  const pause = (ms: number): Promise<void> => setTimeout(ms, undefined, { signal });
  try {
    await pause(2500);
    say('a simulated crowd arrives');
    for (const name of NAMES) {
      let seat = await takeSeat(config, `Sim ${name}`);
      for (; !seat; seat = await takeSeat(config, `Sim ${name}`)) await pause(LOOK_AGAIN);
      seated.push(seat);
      await pause(BETWEEN_PLAYERS);
    }
    await pause(PEAK);
    say('the crowd goes home');
    for (const seat of seated.toReversed()) {
      seat.destroy();
      await pause(BETWEEN_PLAYERS);
    }
    await pause(LULL);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    for (const seat of seated) seat.destroy();
  }
}

async function takeSeat(config: RingConfig, name: string): Promise<Socket | undefined> {
  const open = readRingStatus(config).lobbies.find(({ ready, players, capacity }) => ready && players < capacity);
  if (!open) return undefined;
  const socket = connect(join(config.dir, String(open.lobby), 'door'));
  try {
    await once(socket, 'connect');
  } catch {
    return undefined;
  }
  socket.on('error', () => socket.destroy()).write(`${name}\n`);
  return socket;
}
