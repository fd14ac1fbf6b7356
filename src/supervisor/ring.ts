import type { RingConfig } from '../config/ring.ts';
import { UserError } from '../errors.ts';
import type { LobbyNews, Supervisor } from './events.ts';
import { Keeper } from './keeper.ts';
import { gameCommand } from './launch.ts';
import { Member } from './member.ts';
import { adoptable } from './recording.ts';
import { loadScheduler } from './scheduler.ts';
import { Station } from './station.ts';

/** `lobby` is undefined for news of the ring as a whole. */
export type RingListener = (lobby: number | undefined, news: LobbyNews) => void;

/** Hosts every lobby of a ring in this process. They still learn of each other only through files. */
export async function runRing(config: RingConfig, onNews: RingListener): Promise<Supervisor> {
  const schedule = await loadScheduler(config);
  const stations = await openStations(config, onNews);
  const keeper = new Keeper(config, schedule, (message) => onNews(undefined, { type: 'notice', message }));
  const members = stations.map((station) => ({ station, member: new Member(station) }));
  for (const { station, member } of members) station.guard(() => member.takeOver());
  for (const { station, member } of members) station.guard(() => member.news());
  return {
    done: Promise.all(members.map(({ member }) => member.done)).then((codes) => {
      keeper.close();
      return Math.max(...codes);
    }),
    signal(signal) {
      for (const { member } of members) member.signal(signal);
    },
    detach() {
      const stuck = members.find(({ member }) => member.undetachable !== undefined);
      if (stuck) return `lobby ${stuck.station.config.ring?.id}: ${stuck.member.undetachable}`;
      for (const { member } of members) member.detach();
      onNews(undefined, { type: 'notice', message: 'detached; the games run on, and the next start adopts them' });
      return undefined;
    },
  };
}

/** All or none: every lock is taken and every check made before anything is changed. */
async function openStations(config: RingConfig, onNews: RingListener): Promise<Station[]> {
  const stations: Station[] = [];
  try {
    for (const lobby of config.lobbies) {
      const station = new Station(lobby, { echo: false, onNews: (news) => onNews(lobby.ring.id, news) });
      stations.push(station);
      adoptable(station);
    }
    checkRunnable(stations);
    for (const station of stations) station.open();
    return stations;
  } catch (error) {
    await Promise.all(stations.map((station) => station.close(false)));
    throw error;
  }
}

/** A ring in which no game can run is a mistake to report at once. One in which some can runs those. */
function checkRunnable(stations: readonly Station[]): void {
  let fault: UserError | undefined;
  for (const station of stations) {
    try {
      if (station.config.prepare.length === 0 && !adoptable(station)) gameCommand(station.config);
      return;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      fault ??= error;
    }
  }
  throw fault;
}
