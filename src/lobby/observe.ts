import type { GameEvent } from '../facts/game-events.ts';
import { withDrift } from './drift.ts';
import { ARRIVAL_LASTS, DOUBT_LASTS, humans, presence } from './presence.ts';
import { type Effect, type LobbyState, type Run, runOf } from './state.ts';

/** Far past any real server. Beyond these, a log gone wrong must not grow the state. */
const MOST_PLAYERS = 2000;
const MOST_ARRIVALS = 256;

/** Takes in one fact from the log. It never decides to stop. */
export function observe(state: LobbyState, event: GameEvent, line: string, now: number, effects: Effect[]): LobbyState {
  const run = runOf(state);
  if (!run) return state;
  switch (event.type) {
    case 'ready':
      return becomeReady(state, run, now);
    case 'arriving': {
      const id = event.id ?? null;
      if (run.players.some((player) => player.id === id)) return state;
      const others = run.arrivals.filter((arrival) => arrival.id !== id && arrival.until > now).slice(-MOST_ARRIVALS);
      return withRun(state, { ...run, arrivals: [...others, { id, until: now + ARRIVAL_LASTS }] });
    }
    case 'join':
      return recount(state, join(run, event.id, event.bot, now), now, effects);
    case 'leave': {
      const known = run.players.find((player) => player.id === event.id);
      const arriving = run.arrivals.some((arrival) => arrival.id === event.id);
      const left = { ...run, arrivals: run.arrivals.filter((arrival) => arrival.id !== event.id) };
      if (known) {
        const players = run.players.filter(({ id }) => id !== event.id);
        return recount(state, { ...left, players, uncounted: lessGhost(run, known.bot) }, now, effects);
      }
      if (arriving || event.repeat) return withRun(state, left);
      if (run.uncounted > 0) return recount(state, { ...left, uncounted: run.uncounted - 1 }, now, effects);
      return withDrift(withRun(state, change(left)), 'unknown-leave', line);
    }
    case 'count': {
      const players = event.humans === 0 ? run.players.filter((player) => player.bot) : run.players;
      const uncounted = event.humans - players.filter((player) => !player.bot).length;
      return recount(state, { ...run, players, uncounted, unsureUntil: 0 }, now, effects);
    }
    case 'arena':
      return withRun(state, { ...run, arena: event.name });
    case 'changed':
      return humans(run) > 0 ? withRun(state, change(run)) : state;
    case 'life':
      if (humans(run) > 0) return state;
      return withDrift(withRun(state, { ...run, unsureUntil: now + DOUBT_LASTS }), 'unseen-player', line);
    case 'garbled':
      return withDrift(state, 'garbled', line);
    case 'match': {
      const same = event.id !== undefined && event.id === run.match?.id ? run.match : undefined;
      const match = { id: event.id ?? null, at: same?.at ?? event.at ?? now, lastLine: now };
      return withRun(same ? state : endMatch(state, run, now), { ...run, match });
    }
    case 'kill':
    case 'score':
      return run.match && run.match.lastLine !== now
        ? withRun(state, { ...run, match: { ...run.match, lastLine: now } })
        : state;
    case 'match-end':
      return endMatch(state, run, now);
    default:
      return state;
  }
}

function withRun(state: LobbyState, run: Run): LobbyState {
  return 'run' in state.phase ? { ...state, phase: { ...state.phase, run } } : state;
}

export function restartClock(state: LobbyState, now: number): LobbyState {
  return state.idleSince === null ? state : { ...state, idleSince: now };
}

function change(run: Run): Run {
  return run.settings === 'fresh' ? { ...run, settings: 'changed' } : run;
}

/** Only the activation's first ready line restarts the idle clock, so that respawns cannot put off a `stop`. */
function becomeReady(state: LobbyState, run: Run, now: number): LobbyState {
  if (run.readyAt !== null) return state;
  const ready = withRun(state, { ...run, readyAt: now });
  return state.standing === 'new' ? { ...restartClock(ready, now), standing: 'ready' } : ready;
}

/** Bots that play among themselves hold nothing, so the end of their match restarts no clock. */
function endMatch(state: LobbyState, run: Run, now: number): LobbyState {
  if (!run.match) return state;
  return withRun(presence(state, now) === 'match' ? restartClock(state, now) : state, { ...run, match: null });
}

/**
 * A count below the list means that someone on it has gone unseen. A listed player who leaves, or joins again, is
 * taken to be that one: it is the guess that never counts too few.
 */
function lessGhost({ uncounted }: Run, bot: boolean): number {
  return uncounted < 0 && !bot ? uncounted + 1 : uncounted;
}

function join(run: Run, id: string, bot: boolean, now: number): Run {
  const others = run.players.filter((player) => player.id !== id);
  const repeated = others.length < run.players.length;
  const arrivals = run.arrivals.filter((arrival) => arrival.id !== id && (bot || arrival.id !== null));
  const joined = { ...(bot ? change(run) : run), arrivals, lastJoin: now };
  if (others.length >= MOST_PLAYERS) return { ...joined, uncounted: run.uncounted + (bot ? 0 : 1) };
  const uncounted = repeated ? lessGhost(run, bot) : run.uncounted;
  return { ...joined, uncounted, players: [...others, { id, bot }] };
}

const byNumber = (a: string, b: string): number => a.length - b.length || (a < b ? -1 : 1);

/** Follows a change of players through to the admin, the idle clock and the match. */
function recount(state: LobbyState, changed: Run, now: number, effects: Effect[]): LobbyState {
  const [before, after] = [humans(runOf(state)), humans(changed)];
  const ids = changed.players.filter((player) => !player.bot).map((player) => player.id);
  const adminLeft = changed.admin !== null && !ids.includes(changed.admin);
  const run = {
    ...changed,
    admin: adminLeft || changed.admin === null ? (ids.sort(byNumber)[0] ?? null) : changed.admin,
  };
  if (before === 0 && after > 0) {
    const entered: Run = { ...run, settings: run.settings === 'left' ? 'changed' : run.settings };
    // A player who got in proves the game ready, whatever became of its ready line.
    return restartClock(becomeReady(withRun(state, entered), entered, now), now);
  }
  if (before > 0 && after === 0) {
    const match = state.rules.playsOnEmpty ? run.match : null;
    if (match !== run.match) effects.push({ type: 'close-match', partial: state.phase.name === 'stopping' });
    return restartClock(withRun(state, { ...run, match, settings: run.settings === 'fresh' ? 'fresh' : 'left' }), now);
  }
  return withRun(adminLeft && !run.match ? restartClock(state, now) : state, run);
}
