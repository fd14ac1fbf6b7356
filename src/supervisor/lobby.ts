import type { LobbyConfig } from '../config/lobby.ts';
import { CAUSES, EXIT_UNWRITTEN } from '../lobby/causes.ts';
import { isHeldDown } from '../lobby/controls.ts';
import { Activation, type Outcome } from './activation.ts';
import type { LobbyOptions, Supervisor } from './events.ts';
import { adoptable, salvage } from './recording.ts';
import { Station } from './station.ts';

/** Takes over the game that the last supervisor left running, or else tidies up after it. */
export function takeOver(station: Station, onEnd: (outcome: Outcome) => void): Activation | undefined {
  const saved = adoptable(station);
  if (saved && station.recovered) return Activation.adopt(station, station.recovered, saved, onEnd);
  salvage(station, Date.now());
  return undefined;
}

/** Closes a station whose lobby has ended for good, and gives the exit code. */
export async function leave(station: Station, outcome: Outcome): Promise<number> {
  const written = await station.close(outcome.type === 'detached');
  if (outcome.type === 'unstartable') throw outcome.error;
  if (outcome.type === 'detached') return 0;
  return written ? CAUSES[outcome.cause].code : EXIT_UNWRITTEN;
}

/**
 * Supervises one lobby for one activation, whatever the start rules say. Controls count from `start`.
 * Throws a UserError if its directories cannot be used, or are another supervisor's.
 */
export function runLobby(config: LobbyConfig, options: LobbyOptions, start = Date.now()): Supervisor {
  const station = new Station(config, options);
  let onEnd: (outcome: Outcome) => void = () => {};
  const ended = new Promise<Outcome>((resolve) => {
    onEnd = resolve;
  });
  let activation: Activation | undefined;
  try {
    station.open();
    const adopted = takeOver(station, onEnd);
    const controls = station.look();
    adopted?.news();
    // A `down` written since the service manager asked the start rules is older than this start, and must still hold.
    if (!adopted && config.ring && isHeldDown(controls, Date.now())) onEnd({ type: 'exited', cause: 'down' });
    else activation = adopted ?? Activation.begin(station, start, controls, onEnd);
  } catch (error) {
    void station.close(false);
    throw error;
  }
  return {
    done: ended.then((outcome) => {
      if (outcome.type === 'exited') station.say(`exiting: ${CAUSES[outcome.cause].words}`);
      if (outcome.type === 'detached') station.say('detached; the game runs on, and the next start adopts it');
      return leave(station, outcome);
    }),
    signal: (signal) => station.guard(() => activation?.signal(signal)),
    detach() {
      const refusal = activation?.undetachable;
      if (refusal === undefined) activation?.detach();
      return refusal;
    },
  };
}
