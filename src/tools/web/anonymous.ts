import type { NamedRingStatus } from '../../run/status/host.ts';
import type { RingStatus } from '../../run/status/types.ts';

// What `--public` serves of the status. Each field is named here, so that a new one stays private.

export function anonymousRing(ring: NamedRingStatus): NamedRingStatus {
  return { name: ring.name, ...anonymousStatus(ring), ...(ring.fault !== undefined && { fault: 'it cannot be read' }) };
}

export function anonymousStatus(status: RingStatus): RingStatus {
  return {
    game: status.game,
    time: status.time,
    lobbies: status.lobbies.map((lobby) => ({
      lobby: lobby.lobby,
      name: lobby.name,
      state: lobby.state,
      ready: lobby.ready,
      occupied: lobby.occupied,
      players: lobby.players,
      bots: lobby.bots,
      supervised: lobby.supervised,
      address: lobby.address,
      locked: lobby.locked,
      leaving: lobby.leaving,
      closes: lobby.closes,
      boot: lobby.boot,
      query: lobby.query,
      who: [],
      crash: lobby.crash && { ...lobby.crash, lines: [] },
      capacity: lobby.capacity,
      arena: lobby.arena,
      match: lobby.match,
      since: lobby.since,
      port: lobby.port,
      watches: lobby.watches,
      holder: lobby.holder,
      cpu: lobby.cpu && { busy: lobby.cpu.busy, idle: lobby.cpu.idle },
      memory: { now: null, peak: null },
      waits: lobby.waits,
      backup: lobby.backup && {
        last: lobby.backup.last,
        due: lobby.backup.due,
        overdue: lobby.backup.overdue,
        failure: null,
      },
      disk: null,
      badStop: null,
      update: lobby.update && { ...lobby.update, failure: null },
      pid: null,
      problems: [],
      drift: [],
    })),
    topology: [],
  };
}
