import { formatDuration } from '../../base/text/duration.ts';
import { plural } from '../../base/text/terminal.ts';
import { formatTime } from '../../base/text/time.ts';
import { CAUSES, type Cause } from './causes.ts';
import { type Controls, isSet } from './controls.ts';
import { freezeTime } from './freezer.ts';
import { isSilent } from './inquiry.ts';
import { lastChance } from './ladder.ts';
import { doubt, humans, isArriving, presence, SILENT_MATCH_LASTS } from './presence.ts';
import { sparedUntil } from './saving.ts';
import { type LobbyState, type Run, type Rung, runOf } from './state.ts';
import { isExpecting, type Pending, pendingStops, type Reason, waitingForRoom } from './stop-table.ts';

// These sentences are stored, so their times are whole. Whoever shows one puts them in the reader's zone.

const RUNGS: Record<Rung, string> = { ask: 'asked it to quit', terminate: 'sent SIGTERM', kill: 'sent SIGKILL' };
const NO_ROOM = 'stops when its disk has room for the game to save';
const ENDS: readonly Cause[] = ['asleep', 'spare', 'peer-idle', 'peer-up'];
const REQUESTS: readonly Reason[] = [
  'shutdown',
  'forcedown',
  'forcestop',
  'forcerestart',
  'down',
  'hold',
  'stop',
  'restart',
];

/** One thing that a lobby waits for. `routine` is what always runs, such as a timeout, and is no news. */
export interface Wait {
  kind: 'request' | 'stopping' | 'retry' | 'unsure' | 'silent' | 'routine';
  text: string;
}

const wait =
  (kind: Wait['kind']) =>
  (text: string): Wait => ({ kind, text });

/** An order's name as the command line has it. */
export const spoken = (name: string): string => name.replace(/^(force)?up$/, 'start').replace(/^force/, 'forced ');

export function explainCause(cause: Cause, { hold }: Controls): string {
  return cause === 'held' && hold ? `${hold.why} was asked for` : CAUSES[cause].words;
}

/** The stops that someone has asked for, as against those of the ring and the timeouts. */
export function requests(state: LobbyState, now: number): Pending[] {
  return pendingStops(state, now).filter(({ reason }) => REQUESTS.includes(reason));
}

/** Everything that a running lobby waits for, in plain words, most pressing first. */
export function explain(state: LobbyState, now: number): Wait[] {
  const { phase, rules, controls } = state;
  if (phase.name === 'exited') return [];
  if (phase.name === 'stopping' && phase.cause === 'outlived')
    return [{ kind: 'stopping', text: `stopping: ${CAUSES.outlived.words}` }];
  if (phase.name === 'cancelling') {
    const prepare = phase.interrupted ? '; prepare is told to stop' : '; prepare may finish first';
    const cause = explainCause(phase.cause, controls);
    return [{ kind: 'stopping', text: `cancelling the start: ${cause}${rules.prepares ? prepare : ''}` }];
  }
  if (phase.name === 'stopping') {
    const limit = formatTime(lastChance(phase, rules.grace));
    const writes = phase.writes && phase.rung !== 'kill' && now >= phase.since + rules.grace;
    const more = writes ? `; it gets more time while it writes, until ${limit}` : '';
    return [
      { kind: 'stopping', text: `stopping: ${explainCause(phase.cause, controls)}; ${RUNGS[phase.rung]}${more}` },
    ];
  }

  const asked = requests(state, now);
  const cramped = waitingForRoom(state, now);
  const goesAhead = (stop: Pending): boolean => !cramped.some(({ reason }) => reason === stop.reason);
  const waits = [
    ...cramped.slice(0, 1).map(({ cause }) => wait('request')(`${NO_ROOM}: ${explainCause(cause, controls)}`)),
    ...asked.filter(goesAhead).map((stop) => explainRequest(state, stop, now)),
  ];
  if (phase.name === 'resting') {
    const failures = `failure ${state.crashes + state.timeouts} of ${rules.maxfails}`;
    waits.push(wait('retry')(`${CAUSES[phase.cause].words} (${failures}); next try at ${formatTime(phase.until)}`));
  }
  if (phase.name === 'running') waits.push(...explainRun(state, phase.run, now));
  // A frozen lobby is at rest, and the routine respawn that is to come is nothing that it waits for.
  const frozen = runOf(state)?.freezer.name === 'frozen';
  const shows = ({ reason, cause }: Pending): boolean =>
    !REQUESTS.includes(reason) && !(frozen && cause === 'empty-timeout');
  const kept = asked.length === 0 && whyKept(state, now);
  const routine = new Set([
    ...(phase.name === 'launching' ? ['preparing to start the game'] : []),
    ...futureOrders(controls, now),
    ...firstEnd(pendingStops(state, now).filter(shows).filter(goesAhead)).flatMap(explainRule),
    ...(kept ? [`kept running: ${kept}`] : []),
  ]);
  return [...waits, ...[...routine].map(wait('routine'))];
}

/** Of the stops that end an empty lobby's run, only the first can happen, and no routine restart after it. */
function firstEnd(stops: Pending[]): Pending[] {
  const ends = stops.filter(({ cause, due }) => ENDS.includes(cause) && Number.isFinite(due));
  const [first] = ends.toSorted((a, b) => a.due - b.due);
  // Whether it will sleep first is known only once it is ready.
  const boots = stops.some(({ reason }) => reason === 'ready timeout');
  const isMoot = (stop: Pending): boolean =>
    ends.includes(stop) ||
    (stop.cause === 'empty-timeout' && (boots || (first !== undefined && stop.due >= first.due)));
  return stops.filter((stop) => stop === first || !isMoot(stop));
}

export function futureOrders({ orders }: Controls, now: number): string[] {
  // An empty `up` names no time. Its file's own is still to come only if the clock has been set back.
  const later = orders.filter(({ at, empty }) => at > now && !empty);
  return later.map(({ name, at }) => `${spoken(name)} is set for ${formatTime(at)}`);
}

function explainRun(state: LobbyState, run: Run, now: number): Wait[] {
  const freezes = freezeTime(state, run, now);
  const unready = run.readyAt === null && !state.rules.logsReady;
  const unseen = !unready && humans(run) === 0 && presence(state, now) !== 'empty';
  const unsure = ['uncounted', 'unsure'].includes(doubt(state, run, now) ?? '');
  return [
    isSilent(run) && wait('silent')(`not responding since ${formatTime(run.inquiry.silence?.since ?? now)}`),
    unready && wait('routine')('waits for the game to answer a query'),
    unseen && wait(unsure ? 'unsure' : 'routine')(`kept running: ${occupants(state, run, now)}`),
    run.save?.over === false && wait('routine')('the game has been told to save'),
    run.freezer.name === 'frozen' && wait('routine')('paused until a player dials it'),
    freezes !== undefined && freezes > now && wait('routine')(`pauses at ${formatTime(freezes)} if nobody joins`),
  ].filter((line) => line !== false);
}

function occupants(state: LobbyState, run: Run, now: number): string {
  const count = humans(run);
  if (count > 0) return `${run.match ? 'match in progress, ' : ''}${plural(count, 'player')}`;
  switch (doubt(state, run, now)) {
    case 'connected':
      return 'someone is connected';
    case 'uncounted':
      return 'unsure whether anyone is playing, until the game answers a query with its count';
    case 'unsure':
      return `unsure whether anyone is playing, as the log may have missed a join, until ${formatTime(run.unsureUntil)}`;
    case undefined:
      if (isArriving(run, now) || !run.match) return 'a player is arriving';
      return `match in progress with no player counted, until ${formatTime(run.match.lastLine + SILENT_MATCH_LASTS)}`;
  }
}

function whyKept(state: LobbyState, now: number): string | undefined {
  const { controls, standing, woken } = state;
  if (isSet(controls, 'up', now, 'spec')) return 'it is set to stay on';
  if (controls.peer.full) return 'its neighbour is full';
  if (standing === 'trial') return 'on trial after failing';
  if (isSet(controls, 'forceup', now)) return 'it is set to stay on';
  if (!isExpecting(state, now)) return undefined;
  if (woken?.errand) return 'it was started to take a command';
  return `a player has dialled it${woken?.until ? `, and has until ${formatTime(woken.until)} to join` : ''}`;
}

function explainRequest(state: LobbyState, { reason, due }: Pending, now: number): Wait {
  const run = runOf(state);
  const order = (reason === 'hold' && state.controls.hold?.why) || spoken(reason);
  const waits = (why: string | undefined): Wait => wait('request')(`${order} waits: ${why}`);
  const timed = Number.isFinite(due);
  if (run && presence(state, now) !== 'empty') {
    return waits(`${occupants(state, run, now)}${timed ? `; at most until ${formatTime(due)}` : ''}`);
  }
  if (due <= now && now < sparedUntil(state)) return waits('the game is saving');
  if (due <= now) return wait('routine')(`${order} is due: asking the game whether anyone is on`);
  if (!timed) return waits(whyKept(state, now));
  return waits(`must stay empty for ${formatDuration(state.rules.minuptime)}, until ${formatTime(due)}`);
}

function explainRule({ reason, cause, due }: Pending): string[] {
  if (reason === 'maxmemory') {
    return [`restarts ${Number.isFinite(due) ? `at ${formatTime(due)}` : 'once empty'}: ${CAUSES[cause].words}`];
  }
  const yields = reason === 'peer/idle' || reason === 'peer/up' || reason === 'eviction';
  if (!Number.isFinite(due)) return yields ? [`stops once empty: ${CAUSES[cause].words}`] : [];
  if (due === 0) return [`about to stop: ${CAUSES[cause].words}`];
  const at = formatTime(due);
  if (yields) return [`stops at ${at}: ${CAUSES[cause].words}`];
  if (reason === 'ready timeout') return [`waits for the game to get ready, until ${at}`];
  if (reason === 'hang timeout') return [`restarts at ${at} if it stays silent`];
  if (reason === 'admin timeout') return [`restarts at ${at} if no match starts`];
  const verb = cause === 'spare' ? 'stops' : cause === 'asleep' ? 'sleeps' : 'restarts';
  return [`${verb} at ${at} if nobody joins`];
}
