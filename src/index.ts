// The library. Whatever is exported here has to keep working, so little is.
import { loadRing } from './config/ring.ts';
import { readRingStatus } from './status/read.ts';
import type { RingStatus } from './status/types.ts';

export type { MatchRecord } from './facts/record.ts';
export type { Profile } from './games/load.ts';
export type { LobbyEvent } from './library/events.ts';
export { defineProfile, type Game } from './library/game.ts';
export { type Lobby, type LobbyOptions, runLobby } from './library/lobby.ts';
export { readRecords, type StoredRecord } from './matches/records.ts';
export type { LobbyStatus, RingStatus } from './status/types.ts';

/** What `lobbyring status --json` prints for the ring of a config file. It only reads. */
export function readStatus(configFile = 'lobbyring.toml'): RingStatus {
  return readRingStatus(loadRing(configFile));
}
