import type { MatchDetail, MatchRow, Party } from '../matches/types.ts';
import type { RingStatus } from '../status/types.ts';

// What `--public` serves. Each field is named here, so that a new one stays private.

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
      waits: lobby.waits,
      pid: null,
      problems: [],
      drift: [],
    })),
    topology: [],
  };
}

export function anonymousRow(row: MatchRow): MatchRow {
  const { id, time, lobby, game, arena, team0Score, team1Score, kills, humans, bots, seconds, partial } = row;
  return { id, time, lobby, game, arena, team0Score, team1Score, kills, humans, bots, seconds, partial };
}

export function anonymousMatch(match: MatchDetail): MatchDetail {
  const party = ({ team, bot }: Party): Party => ({ name: null, team, bot });
  return {
    ...anonymousRow(match),
    path: null,
    scoreboard: [],
    rounds: match.rounds.map(({ round, seconds, kills }) => ({
      round,
      seconds,
      kills: kills.map(({ seconds, kind, shooter, victim, weapon, hit }) => ({
        seconds,
        kind,
        shooter: shooter && party(shooter),
        victim: party(victim),
        weapon,
        hit,
      })),
    })),
  };
}
