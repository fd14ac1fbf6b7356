import { formatDuration } from '../text/duration.ts';
import { plural } from '../text/terminal.ts';
import { formatTime } from '../text/time.ts';
import { CAUSES } from './causes.ts';
import { type Controls, isSet } from './controls.ts';
import { humans, isArriving, presence, SILENT_MATCH_LASTS } from './presence.ts';
import { type LobbyState, type Run, type Rung, runOf } from './state.ts';
import { type Pending, pendingStops, type Reason } from './stop-table.ts';

const RUNGS: Record<Rung, string> = { ask: 'asked it to quit', terminate: 'sent SIGTERM', kill: 'sent SIGKILL' };
const REQUESTS: readonly Reason[] = ['shutdown', 'forcedown', 'forcestop', 'forcerestart', 'down', 'stop', 'restart'];

/** A time of day if it is near, and the whole date if not. It is stored, so it cannot be "in 5m". */
export function when(time: number, now: number): string {
  const whole = formatTime(time);
  return Math.abs(time - now) < 12 * 3_600_000 ? `${whole.slice(11, -1)} UTC` : whole;
}

/** Everything that a running lobby waits for, in plain words, most pressing first. */
export function explain(state: LobbyState, now: number): string[] {
  const { phase, rules } = state;
  if (phase.name === 'exited') return [];
  if (phase.name === 'cancelling') return [`cancelling the start: ${CAUSES[phase.cause].words}`];
  if (phase.name === 'stopping') return [`stopping: ${CAUSES[phase.cause].words}; ${RUNGS[phase.rung]}`];
  const pending = pendingStops(state, now);
  const requests = pending.filter(({ reason }) => REQUESTS.includes(reason));
  const run = runOf(state);
  const lines = requests.map((stop) => explainRequest(state, stop, now));
  if (phase.name === 'resting') {
    const failures = `failure ${state.crashes + state.timeouts} of ${rules.maxfails}`;
    lines.push(`${CAUSES[phase.cause].words} (${failures}); next try at ${when(phase.until, now)}`);
  }
  if (phase.name === 'launching') lines.push('preparing to start the game');
  if (run && humans(run) === 0 && presence(state, now) !== 'empty') lines.push(`held: ${occupants(run, now)}`);
  lines.push(...futureOrders(state.controls, now));
  lines.push(...pending.flatMap((stop) => (requests.includes(stop) ? [] : explainRule(stop, now))));
  const hold = holdOf(state, now);
  if (hold && requests.length === 0) lines.push(`kept running: ${hold}`);
  for (const { name, at } of state.controls.orders) {
    if (name !== 'up' && name !== 'forceup' && at <= state.start)
      lines.push(`${name} is spent: it dates from before this start`);
  }
  return [...new Set(lines)];
}

export function futureOrders({ orders }: Controls, now: number): string[] {
  return orders.filter(({ at }) => at > now).map(({ name, at }) => `${name} is set for ${when(at, now)}`);
}

function occupants(run: Run, now: number): string {
  const count = humans(run);
  if (count > 0) return `${run.match ? 'match in progress, ' : ''}${plural(count, 'player')}`;
  if (run.unsureUntil > now) {
    return `unsure whether anyone is playing, after a sign of life with no player counted, until ${when(run.unsureUntil, now)}`;
  }
  if (isArriving(run, now) || !run.match) return 'a player is arriving';
  return `match in progress with no player counted, until ${when(run.match.lastLine + SILENT_MATCH_LASTS, now)}`;
}

function holdOf({ controls, standing }: LobbyState, now: number): string | undefined {
  if (isSet(controls, 'up', now, 'spec')) return 'spec/up is set';
  if (controls.peer.full) return 'its neighbour is full';
  if (standing === 'trial') return 'on trial after failing';
  return isSet(controls, 'forceup', now) ? 'forceup is set' : undefined;
}

function explainRequest(state: LobbyState, { reason, due }: Pending, now: number): string {
  const run = runOf(state);
  const timed = Number.isFinite(due);
  if (run && presence(state, now) !== 'empty') {
    return `${reason} waits: ${occupants(run, now)}${timed ? `; at most until ${when(due, now)}` : ''}`;
  }
  if (!timed) return `${reason} waits: ${holdOf(state, now)}`;
  return `${reason} waits: must stay empty for ${formatDuration(state.rules.minuptime)}, until ${when(due, now)}`;
}

function explainRule({ reason, cause, due }: Pending, now: number): string[] {
  const yields = reason === 'peer/idle' || reason === 'peer/up';
  if (!Number.isFinite(due)) return yields ? [`stops once empty: ${CAUSES[cause].words}`] : [];
  const at = when(due, now);
  if (yields) return [`stops at ${at}: ${CAUSES[cause].words}`];
  if (reason === 'ready timeout') return [`waits for the game's ready line, until ${at}`];
  if (reason === 'admin timeout') return [`respawns at ${at} if no match starts`];
  return [`${cause === 'spare' ? 'stops' : 'respawns'} at ${at} if nobody joins`];
}
