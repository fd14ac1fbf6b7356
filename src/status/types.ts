/** What `status --json` and `/api/status` give. Times are RFC 3339 in UTC. */
export interface RingStatus {
  game: string;
  time: string;
  lobbies: LobbyStatus[];
  /** Faults in the links and `flag/up`, which `doctor --fix` mends. */
  topology: string[];
}

export type RunningState = 'starting' | 'idle' | 'occupied' | 'match' | 'stopping' | 'respawning';

/** `detached` is a game that runs with no supervisor, until the next one adopts it. */
export type LobbyStateName = RunningState | 'stopped' | 'down' | 'failed' | 'detached';

export interface LobbyStatus extends Omit<LobbyReport, 'state'> {
  lobby: number;
  state: LobbyStateName;
  port: number | null;
  /** The lobby that its `spec/peer` leads to. */
  watches: number | null;
  /** Has `flag/up`, and so runs when no other lobby does. */
  holder: boolean;
  /** Seconds of CPU that the game has used, by whether the lobby was idle. */
  cpu: { busy: number; idle: number } | null;
}

/** What a running lobby says of itself, in `stat/status`. */
export interface LobbyReport {
  name: string;
  state: RunningState;
  /** The game has said that it takes players, and is not being stopped. */
  ready: boolean;
  /** Someone is present, arriving or cannot be ruled out: no unforced stop will happen. */
  occupied: boolean;
  /** Humans. */
  players: number;
  bots: number;
  capacity: number;
  arena: string | null;
  /** When the match in progress began. */
  match: string | null;
  /** When the game started. */
  since: string | null;
  pid: number | null;
  /** What it waits for and why, most pressing first: "restart waits: match in progress, 6 players". No paths or names. */
  waits: string[];
  /** Rejected files, a full disk and the like. These may hold paths. */
  problems: string[];
  drift: Drift[];
}

/** A sign that the game's log no longer fits its profile. */
export interface Drift {
  kind: 'not-ready' | 'unknown-leave' | 'unseen-player' | 'garbled';
  symptom: string;
  count: number;
  /** The latest log lines that showed it. These may hold players' text. */
  samples: string[];
}
