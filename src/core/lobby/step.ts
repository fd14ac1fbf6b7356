import { SECOND } from '../../base/text/duration.ts';
import { formatTime } from '../../base/text/time.ts';
import type { Cause } from './causes.ts';
import { earliest, isSet, LOOK_AGAIN, nextOrderTime } from './controls.ts';
import { withDrift } from './drift.ts';
import { freeze, freezeTime, THAW_FOR, thaw, thawIfDue, thawTime } from './freezer.ts';
import {
  ANSWER_WITHIN,
  ask,
  deservesRetry,
  forgetIfUnasked,
  hearOutput,
  missReply,
  nextQuestion,
  takeReply,
} from './inquiry.ts';
import { beginStop, callOff, climbIfDue, mayCallOff, type Stopping, withMoreTime } from './ladder.ts';
import { observe, restartClock, withArrival } from './observe.ts';
import { humans, presence, SILENT_MATCH_LASTS } from './presence.ts';
import { afterRun, SHORTEST_RUN, STEADY_AFTER, withStanding } from './restart-loop.ts';
import { afterSave, owesSave, save, sparedUntil } from './saving.ts';
import {
  type Effect,
  type LobbyState,
  newRun,
  runOf,
  type Signal,
  type Step,
  type StepEvent,
  withRun,
} from './state.ts';
import { dueStop, isForced, pendingStops, waitingForRoom } from './stop-table.ts';
import { nextWarning, warnIfDue } from './warnings.ts';

const TIME_TO_LOG_IN = 15 * SECOND;
/** The notice that players get when the machine is going down. */
const LAST_CALL = 10 * SECOND;

/** The whole of a lobby's policy. No I/O and no clock; an event that changes nothing gives back the same state. */
export function step(before: LobbyState, event: StepEvent, now: number): Step {
  const effects: Effect[] = [];
  const applied = apply(withStanding(before, now), event, now, effects);
  if (event.type === 'line' || event.type === 'rules') return { state: withClock(applied, now), effects };
  const known = withClock(giveUpQuestion(applied, now, effects), now);
  return { state: decide(known, hasJustAsked(before, known), now, effects), effects };
}

/**
 * Whether this event would stop the lobby on the word of a file. That file must first be read again: an order may
 * just have been cancelled, and a neighbour's supervisor may have died without a word.
 */
export function stopsOnFiles(state: LobbyState, event: StepEvent, now: number): boolean {
  const { orders, hold, peer } = state.controls;
  if (!hold && !peer.up && !orders.some(({ name, at }) => !name.endsWith('up') && at > state.start)) return false;
  return step(state, event, now).state.phase.name !== state.phase.name;
}

/** When `step` next needs a tick. */
export function nextDeadline(state: LobbyState, now: number): number | undefined {
  const { phase } = state;
  if (phase.name === 'exited') return undefined;
  if (phase.name === 'cancelling') {
    const limits = pendingStops(state, now, 'humans').map(({ due }) => due);
    return phase.interrupted ? undefined : earliest([...limits, nextOrderTime(state.controls, now)], now);
  }
  if (phase.name === 'stopping') return phase.deadline;
  const times: (number | null | undefined)[] = pendingStops(state, now).map(({ due }) => due);
  times.push(nextOrderTime(state.controls, now), state.woken?.until);
  if (phase.name === 'resting') times.push(phase.until);
  if (phase.name === 'running') {
    const { run } = phase;
    const { arrivals, unsureUntil, match, readyAt, inquiry } = run;
    times.push(unsureUntil, ...arrivals.map(({ until }) => until));
    times.push(inquiry.open ? inquiry.open.at + ANSWER_WITHIN : nextQuestion(state, run, now));
    times.push(freezeTime(state, run, now), thawTime(run), nextWarning(state, now), sparedUntil(state));
    // Nothing announces that a disk has room again.
    if (waitingForRoom(state, now).length > 0) times.push(now + LOOK_AGAIN);
    if (match && !state.rules.playsOnEmpty && humans(run) === 0) times.push(match.lastLine + SILENT_MATCH_LASTS);
    if (readyAt !== null) times.push(readyAt + (state.standing === 'trial' ? SHORTEST_RUN : STEADY_AFTER));
  }
  return earliest(times, now);
}

function apply(state: LobbyState, event: StepEvent, now: number, effects: Effect[]): LobbyState {
  const { phase } = state;
  const run = runOf(state);
  switch (event.type) {
    case 'line': {
      const known = event.events.reduce((next, fact) => observe(next, fact, event.text, now, effects), state);
      // Any gentler stop would have it save its new world over the old, even a stop that is under way.
      if (run && event.events.some((fact) => fact.type === 'unloaded'))
        return beginStop(known, 'unloaded', now, effects, 'kill');
      const fatal = event.events.some((fact) => fact.type === 'fatal');
      return fatal && known.phase.name === 'running' ? beginStop(known, 'disconnected', now, effects) : known;
    }
    case 'output':
      return hearOutput(state);
    case 'tick':
      return state;
    case 'controls':
      return { ...state, controls: event.controls };
    case 'signal':
      return afterSignal(state, event.signal, now, effects);
    case 'spawned': {
      const running: LobbyState = { ...state, rules: event.rules, phase: { name: 'running', run: newRun(now) } };
      if (phase.name === 'cancelling') return beginStop(running, phase.cause, now, effects);
      return state.woken?.until === null && !state.woken.errand ? withArrival(running, null, now) : running;
    }
    case 'rules': {
      // With no `freeze` left, nothing would thaw it later.
      const thawed = event.rules.freeze === 0 ? thaw(state, 0, effects) : state;
      return forgetIfUnasked({ ...thawed, rules: { ...state.rules, ...event.rules } }, now, effects);
    }
    case 'not-spawned':
      return afterRun(state, phase.name === 'cancelling' ? phase.cause : 'not-started', now, now);
    case 'reply':
      if (phase.name !== 'running' || phase.run.inquiry.open?.at !== event.askedAt) return state;
      return event.reply
        ? takeReply(state, phase.run, event.reply, now, effects)
        : missReply(state, phase.run, now, effects);
    case 'knock':
      // A ping must not restart the idle clock. A player is seen by the log, or by the question before any stop.
      if (event.unsure && state.rules.query !== null) return thaw(state, now + TIME_TO_LOG_IN, effects);
      return thaw(withArrival(state, null, now), now + THAW_FOR, effects);
    case 'needed':
      return thaw(state, now + state.rules.freeze, effects);
    case 'not-frozen':
      return withRun(state, { freezer: { name: 'unable' } });
    case 'saved':
      return afterSave(state);
    case 'writing':
      return withMoreTime(state, now);
    case 'outlived':
      return phase.name === 'running' ? beginStop(state, 'outlived', now, effects, 'ask') : state;
    case 'succeeded':
      return callOff(state, now, effects);
    case 'came-up':
      return phase.name === 'stopping' && mayCallOff(phase) ? callOff(state, now, effects) : state;
    case 'orphaned':
      // A stop that is under way keeps its rung: the wrapper may have gone while the game still saves.
      return phase.name === 'running' ? beginStop(state, exitCause(event.code), now, effects, 'terminate') : state;
    case 'ended': {
      if (!run) return state;
      const cause = phase.name === 'stopping' && phase.cause !== 'outlived' ? phase.cause : exitCause(event.code);
      const end = { at: formatTime(now), how: event.how ?? 'ended', lines: event.lines ?? [] };
      effects.push({ type: 'close-match', partial: cause !== 'clean' });
      return afterRun(presence(state, now) === 'empty' ? state : restartClock(state, now), cause, run.since, now, end);
    }
  }
}

function afterSignal(state: LobbyState, signal: Signal, now: number, effects: Effect[]): LobbyState {
  const { shutdown, rules } = state;
  if (signal === 'quit') return { ...state, shutdown: { cause: 'quit', at: now, deadline: now } };
  if (signal === 'drain') {
    const deadline = rules.draintimeout > 0 ? now + rules.draintimeout : null;
    return { ...state, shutdown: shutdown ? { ...shutdown, deadline: now } : { cause: 'drained', at: now, deadline } };
  }
  const deadline = Math.min(now + LAST_CALL, shutdown?.deadline ?? Infinity, now + (rules.draintimeout || Infinity));
  const halting = withRun(
    { ...state, shutdown: { cause: shutdown?.cause ?? 'drained', at: now, deadline } },
    { warnedAt: 0 },
  );
  // An empty game is stopped at once, and saves then.
  return presence(state, now) === 'empty' ? halting : save(halting, now, effects);
}

function giveUpQuestion(state: LobbyState, now: number, effects: Effect[]): LobbyState {
  const run = runOf(state);
  return run?.inquiry.open && now >= run.inquiry.open.at + ANSWER_WITHIN ? missReply(state, run, now, effects) : state;
}

/** Whether this very step has settled a question: by a reply that is not stale, or by the lack of any. */
function hasJustAsked(before: LobbyState, after: LobbyState): boolean {
  const [asked, run] = [runOf(before)?.inquiry.open, runOf(after)];
  return Boolean(
    asked && run && !run.inquiry.open && (run.inquiry.misses > 0 ? !deservesRetry(run) : asked.moves === run.moves),
  );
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

function decide(state: LobbyState, justAsked: boolean, now: number, effects: Effect[]): LobbyState {
  const { phase } = state;
  switch (phase.name) {
    case 'launching': {
      const cause = dueStop(state, now);
      if (!cause) return state;
      effects.push({ type: 'cancel' });
      return decide({ ...state, phase: { name: 'cancelling', cause } }, justAsked, now, effects);
    }
    case 'cancelling':
      if (phase.interrupted || !isForced(state, now)) return state;
      effects.push({ type: 'interrupt' });
      return { ...state, phase: { ...phase, interrupted: true } };
    case 'running':
      return decideRunning(state, justAsked, now, effects);
    case 'stopping':
      return decideStopping(state, phase, now, effects);
    case 'resting': {
      const cause = dueStop(state, now);
      if (cause) return { ...state, phase: { name: 'exited', cause, failed: false } };
      if (now < phase.until) return state;
      effects.push({ type: 'launch' });
      return { ...state, phase: { name: 'launching' } };
    }
    case 'exited':
      return state;
  }
}

/** A game that has let a player in has not heeded its stop. The next signal would put them out, so the stop waits again. */
function decideStopping(state: LobbyState, phase: Stopping, now: number, effects: Effect[]): LobbyState {
  const unheeded = now >= phase.deadline && mayCallOff(phase) && humans(phase.run) > 0;
  if (unheeded && dueStop(callOff(state, now, []), now) === undefined) return callOff(state, now, effects);
  return climbIfDue(state, phase, now, effects);
}

function decideRunning(before: LobbyState, justAsked: boolean, now: number, effects: Effect[]): LobbyState {
  const cause = dueStop(before, now);
  const state = cause ? thaw(before, 0, effects) : warnIfDue(thawIfDue(before, now, effects), now, effects);
  const run = runOf(state);
  if (!run || (cause && now < sparedUntil(state))) return state;
  const isDue = (time: number | undefined): boolean => time !== undefined && time <= now;
  if (!cause && !isDue(freezeTime(state, run, now))) {
    return isDue(nextQuestion(state, run, now)) ? ask(state, run, now, effects) : state;
  }
  if (!cause && owesSave(state, run)) return save(state, now, effects);
  // No stop, and no freeze, on the log's word alone.
  if (state.rules.query !== null && !justAsked && !isForced(state, now)) return ask(state, run, now, effects);
  if (!cause) return freeze(state, now, effects);
  return beginStop(cause === 'not-ready' ? withDrift(state, 'not-ready') : state, cause, now, effects);
}
