import { Counter, Gauge, Registry } from 'prom-client';
import type { Drift } from '../lobby/report.ts';
import { freeSeats, ringIsFull } from '../status/seats.ts';
import { STATES } from '../status/states.ts';
import type { LobbyStatus, RingStatus } from '../status/types.ts';

// As a record, so that the compiler asks for each new kind.
const DRIFT_KINDS = Object.keys({
  'not-ready': 0,
  'unknown-leave': 0,
  'unseen-player': 0,
  garbled: 0,
  'query-disagrees': 0,
} satisfies Record<Drift['kind'], 0>);

const PER_LOBBY: [name: string, help: string, value: (lobby: LobbyStatus) => number][] = [
  ['players', 'Humans in the lobby.', (lobby) => lobby.players],
  ['bots', 'Bots in the lobby.', (lobby) => lobby.bots],
  ['capacity', 'Humans at which the lobby is full.', (lobby) => lobby.capacity],
  ['free_seats', 'Seats that a player could take now.', freeSeats],
  ['problems', 'Rejected files, a full disk and the like.', (lobby) => lobby.problems.length],
];

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

/** The ring in Prometheus's text format. It holds only counts and the operator's own names, so it may be public. */
export function formatMetrics(status: RingStatus, streams: number): Promise<string> {
  const registry = new Registry();
  const options = (name: string, help: string, labelNames: string[]) => ({
    name: `lobbyring_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const gauge = (name: string, help: string, ...labels: string[]) => new Gauge(options(name, help, labels));

  const info = gauge('lobby_info', "Always 1. The labels give the lobby's name and game.", 'lobby', 'name', 'game');
  const state = gauge('lobby_state', '1 for the state that the lobby is in, and 0 for the others.', 'lobby', 'state');
  const drift = gauge('lobby_drift', "Signs that the game's log no longer fits its profile.", 'lobby', 'kind');
  const started = gauge('lobby_start_time_seconds', 'When the running game started, in Unix time.', 'lobby');
  const cpu = new Counter(
    options('lobby_cpu_seconds_total', 'CPU time of the game, by whether the lobby was idle.', ['lobby', 'mode']),
  );
  for (const each of status.lobbies) {
    const { lobby } = each;
    info.set({ lobby, name: each.name, game: status.game }, 1);
    for (const name of Object.keys(STATES)) state.set({ lobby, state: name }, Number(each.state === name));
    for (const kind of DRIFT_KINDS) drift.set({ lobby, kind }, 0);
    for (const { kind, count } of each.drift) drift.inc({ lobby, kind }, count);
    if (each.since !== null) started.set({ lobby }, Date.parse(each.since) / 1000);
    for (const [mode, seconds] of Object.entries(each.cpu ?? {})) cpu.inc({ lobby, mode }, Math.max(0, seconds));
  }
  for (const [name, help, value] of PER_LOBBY) {
    const metric = gauge(`lobby_${name}`, help, 'lobby');
    for (const each of status.lobbies) metric.set({ lobby: each.lobby }, value(each));
  }
  gauge('ring_full', '1 while every lobby in service is full.').set(Number(ringIsFull(status)));
  gauge('topology_faults', "Faults in the ring's links and flag/up.").set(status.topology.length);
  gauge('event_streams', 'Open event streams.').set(streams);
  return registry.metrics();
}
