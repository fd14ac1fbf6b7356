import { SECOND } from '../text/duration.ts';
import type { Cause } from './causes.ts';
import { earliest, isSet } from './controls.ts';
import { withDrift } from './drift.ts';
import { observe, restartClock } from './observe.ts';
import { humans, presence, SILENT_MATCH_LASTS } from './presence.ts';
import { afterRun, SHORTEST_RUN, STEADY_AFTER, withStanding } from './restart-loop.ts';
import {
  type Effect,
  type LobbyEvent,
  type LobbyState,
  newRun,
  type Run,
  type Rung,
  runOf,
  type Step,
} from './state.ts';
import { dueStop, pendingStops } from './stop-table.ts';

const RUNG_LASTS = 10 * SECOND;

/** The whole of a lobby's policy. No I/O and no clock; an event that changes nothing gives back the same state. */
export function step(before: LobbyState, event: LobbyEvent, now: number): Step {
  const effects: Effect[] = [];
  const known = withClock(apply(withStanding(before, now), event, now, effects), now);
  return { state: event.type === 'line' ? known : decide(known, now, effects), effects };
}

/** When `step` next needs a tick. */
export function nextDeadline(state: LobbyState, now: number): number | undefined {
  const { phase } = state;
  if (phase.name === 'exited' || phase.name === 'cancelling') return undefined;
  if (phase.name === 'stopping') return phase.deadline;
  const times: (number | null)[] = [
    ...pendingStops(state, now).map(({ due }) => due),
    ...state.controls.orders.map(({ at }) => at),
  ];
  if (phase.name === 'resting') times.push(phase.until);
  if (phase.name === 'running') {
    const { arrivals, unsureUntil, match, readyAt } = phase.run;
    times.push(unsureUntil, ...arrivals.map(({ until }) => until));
    if (match && !state.rules.playsOnEmpty && humans(phase.run) === 0) times.push(match.lastLine + SILENT_MATCH_LASTS);
    if (readyAt !== null) times.push(readyAt + (state.standing === 'trial' ? SHORTEST_RUN : STEADY_AFTER));
  }
  return earliest(times, now);
}

function apply(state: LobbyState, event: LobbyEvent, now: number, effects: Effect[]): LobbyState {
  const { phase } = state;
  switch (event.type) {
    case 'line': {
      const known = event.events.reduce((next, fact) => observe(next, fact, event.text, now, effects), state);
      const fatal = event.events.some((fact) => fact.type === 'fatal');
      return fatal && known.phase.name === 'running'
        ? beginStop(known, known.phase.run, 'disconnected', now, effects)
        : known;
    }
    case 'tick':
      return state;
    case 'controls':
      return { ...state, controls: event.controls };
    case 'signal': {
      if (event.signal === 'quit') return { ...state, shutdown: { cause: 'quit', deadline: now } };
      if (state.shutdown) return { ...state, shutdown: { ...state.shutdown, deadline: now } };
      const { draintimeout } = state.rules;
      return { ...state, shutdown: { cause: 'drained', deadline: draintimeout > 0 ? now + draintimeout : null } };
    }
    case 'spawned': {
      const run = newRun(now);
      const running: LobbyState = { ...state, rules: event.rules, phase: { name: 'running', run } };
      return phase.name === 'cancelling' ? beginStop(running, run, phase.cause, now, effects) : running;
    }
    case 'not-spawned':
      return afterRun(state, phase.name === 'cancelling' ? phase.cause : 'not-started', now, now);
    case 'orphaned':
      if (phase.name === 'running') return climb(state, phase.run, exitCause(event.code), 'terminate', now, effects);
      if (phase.name !== 'stopping' || phase.rung !== 'ask') return state;
      return climb(state, phase.run, phase.cause, 'terminate', now, effects);
    case 'ended': {
      const run = runOf(state);
      if (!run) return state;
      const cause = phase.name === 'stopping' ? phase.cause : exitCause(event.code);
      effects.push({ type: 'close-match', partial: cause !== 'clean' });
      return afterRun(presence(state, now) === 'empty' ? state : restartClock(state, now), cause, run.since, now);
    }
  }
}

function exitCause(code: number | null): Cause {
  return code === 0 ? 'clean' : 'crash';
}

/** Holds the idle clock at zero while the lobby is wanted, or while it may have players that it cannot count. */
function withClock(state: LobbyState, now: number): LobbyState {
  const held =
    state.controls.peer.full ||
    isSet(state.controls, 'up', now, 'spec') ||
    (humans(runOf(state)) === 0 && presence(state, now) !== 'empty');
  if (held === (state.idleSince === null)) return state;
  return { ...state, idleSince: held ? null : now };
}

function decide(state: LobbyState, now: number, effects: Effect[]): LobbyState {
  const { phase } = state;
  switch (phase.name) {
    case 'launching': {
      const cause = dueStop(state, now);
      if (!cause) return state;
      effects.push({ type: 'cancel' });
      return { ...state, phase: { name: 'cancelling', cause } };
    }
    case 'running': {
      const cause = dueStop(state, now);
      if (!cause) return state;
      return beginStop(cause === 'not-ready' ? withDrift(state, 'not-ready') : state, phase.run, cause, now, effects);
    }
    case 'stopping':
      if (now < phase.deadline) return state;
      if (phase.rung === 'kill') effects.push({ type: 'abandon' });
      return climb(state, phase.run, phase.cause, phase.rung === 'ask' ? 'terminate' : 'kill', now, effects);
    case 'resting': {
      const cause = dueStop(state, now);
      if (cause) return { ...state, phase: { name: 'exited', cause, failed: false } };
      if (now < phase.until) return state;
      effects.push({ type: 'launch' });
      return { ...state, phase: { name: 'launching' } };
    }
    case 'cancelling':
    case 'exited':
      return state;
  }
}

function beginStop(state: LobbyState, run: Run, cause: Cause, now: number, effects: Effect[]): LobbyState {
  return climb(state, run, cause, state.rules.firstRung, now, effects);
}

function climb(state: LobbyState, run: Run, cause: Cause, rung: Rung, now: number, effects: Effect[]): LobbyState {
  effects.push({ type: 'climb', rung });
  const deadline = now + (rung === state.rules.firstRung ? state.rules.grace : RUNG_LASTS);
  return { ...state, phase: { name: 'stopping', run, cause, rung, deadline } };
}
