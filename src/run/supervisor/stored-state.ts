import * as v from 'valibot';
import { orNothing } from '../../base/errors.ts';
import { CAUSES, type Cause } from '../../core/lobby/causes.ts';
import { CONTROL_NAMES, HOLD_REASONS, type Order } from '../../core/lobby/controls.ts';
import { DRIFT_KINDS } from '../../core/lobby/drift.ts';
import { type LobbyState, newRun, type Rules, runOf, withRun } from '../../core/lobby/state.ts';

// The lobby's state as the journal holds it. A field that an earlier version lacks is migrated by its default here.

const [number, text, flag] = [v.number(), v.string(), v.boolean()];
const cause = v.picklist(Object.keys(CAUSES) as Cause[]);
const rung = v.picklist(['ask', 'terminate', 'kill']);

const order = v.object({
  name: v.picklist(CONTROL_NAMES),
  place: v.picklist(['spec', 'flag']),
  at: number,
  empty: v.optional(v.literal(true)),
  within: v.optional(number),
  stamp: v.optional(number),
});

const hold = v.object({
  why: v.picklist(HOLD_REASONS),
  at: number,
  within: v.optional(number),
  cutShort: v.optional(v.literal(true)),
});

/** A rule that the run's version did not have comes from today's config. */
function rulesSchema(today: Rules): v.GenericSchema<unknown, Rules> {
  const like = (value: unknown): v.GenericSchema => (typeof value === 'boolean' ? flag : number);
  const entries = Object.entries(today).map(([name, value]) => [name, v.optional(like(value), value)]);
  return v.object({
    ...(Object.fromEntries(entries) as { [Name in keyof Rules]: v.GenericSchema<unknown, Rules[Name]> }),
    query: v.optional(v.nullable(text), today.query),
    holdertimeout: v.nullable(number),
    firstRung: rung,
  });
}

/** Each `moment` is one from which a duration counts, and comes out moved by `step`. */
function stateSchema(today: Rules, step: number): v.GenericSchema<unknown, LobbyState> {
  const moment = v.pipe(
    number,
    v.transform((time) => time + step),
  );
  const fresh = newRun(0);
  const player = v.object({
    id: text,
    bot: flag,
    name: v.optional(v.nullable(text), null),
    joined: v.optional(number, 0),
    visit: v.optional(number, 0),
  });
  const inquiry = v.object({
    open: v.nullable(v.object({ at: moment, moves: number })),
    askedAt: v.nullable(moment),
    answered: flag,
    humans: v.nullable(number),
    atMost: flag,
    countsBots: v.optional(v.nullable(flag), null),
    streak: number,
    misses: number,
    silence: v.nullable(v.object({ since: moment, questions: number })),
  });
  const freezer = v.variant('name', [
    v.object({ name: v.literal('thawed'), until: moment }),
    v.object({ name: v.literal('frozen'), since: moment }),
    v.object({ name: v.literal('unable') }),
  ]);
  const run = v.object({
    since: moment,
    readyAt: v.nullable(moment),
    players: v.array(player),
    uncounted: number,
    moves: v.optional(number, 0),
    admin: v.nullable(text),
    lastJoin: moment,
    played: v.optional(flag, true),
    arrivals: v.array(v.object({ id: v.nullable(text), until: moment })),
    unsureUntil: moment,
    settings: v.picklist(['fresh', 'changed', 'left']),
    arena: v.nullable(text),
    match: v.nullable(v.object({ id: v.nullable(text), at: number, lastLine: moment })),
    inquiry: v.optional(inquiry, fresh.inquiry),
    warnedAt: v.optional(moment, 0),
    freezer: v.optional(freezer, fresh.freezer),
    save: v.optional(v.nullable(v.object({ at: moment, over: flag })), null),
    savingSince: v.optional(v.nullable(moment), null),
    cramped: v.optional(flag, false),
    evictedAt: v.optional(v.nullable(moment), null),
    bloated: v.optional(v.nullable(v.object({ limit: number, from: moment })), null),
  });
  return v.object({
    phase: v.variant('name', [
      v.object({ name: v.literal('launching') }),
      v.object({ name: v.literal('cancelling'), cause, interrupted: v.optional(v.literal(true)) }),
      v.object({ name: v.literal('running'), run }),
      v.object({
        name: v.literal('stopping'),
        run,
        cause,
        rung,
        since: v.optional(moment, 0),
        deadline: moment,
        writes: v.optional(v.literal(true)),
      }),
      v.object({ name: v.literal('resting'), cause, until: moment }),
      v.object({ name: v.literal('exited'), cause, failed: flag }),
    ]),
    rules: rulesSchema(today),
    controls: v.object({
      orders: v.array(order),
      hold: v.optional(v.nullable(hold), null),
      peer: v.object({ up: flag, full: flag, stopping: flag, idle: v.nullable(number) }),
    }),
    start: moment,
    idleSince: v.nullable(moment),
    standing: v.picklist(['trial', 'new', 'ready', 'steady']),
    crashes: number,
    timeouts: number,
    crash: v.optional(v.nullable(v.object({ at: text, how: text, lines: v.array(text) })), null),
    woken: v.optional(
      v.nullable(v.object({ patience: number, until: v.nullable(moment), errand: v.optional(v.literal(true)) })),
      null,
    ),
    returning: v.optional(flag, false),
    shutdown: v.nullable(
      v.object({ cause: v.picklist(['drained', 'quit']), at: v.optional(moment, 0), deadline: v.nullable(moment) }),
    ),
    drift: v.array(v.object({ kind: v.picklist(DRIFT_KINDS), symptom: text, count: number, samples: v.array(text) })),
  });
}

/** The state of a running game, from any version's journal. Undefined if it is not one. */
export function readState(stored: unknown, today: Rules): LobbyState | undefined {
  const { success, output } = v.safeParse(stateSchema(today, 0), stored);
  const run = success ? runOf(output) : undefined;
  if (!success || !run) return undefined;
  // Version 1 did not note when a player joined.
  const players = run.players.map((each, index) =>
    each.joined ? each : { ...each, joined: run.lastJoin, visit: -index },
  );
  return withRun(output, { players });
}

export function readStateFrame(body: Buffer, today: Rules): LobbyState | undefined {
  const stored: unknown = orNothing(() => JSON.parse(body.toString()));
  return readState(stored, today);
}

/**
 * The state after the wall clock has been set forward by `step`, or back. Durations go on as if it had not been, and so
 * do orders whose time had come. Only a time that is still to come follows the wall.
 */
export function afterClockStep(state: LobbyState, step: number, now: number): LobbyState {
  // A reply is known by the time of its question, so one that is out would be lost. It is asked again.
  const inquiry = runOf(state)?.inquiry;
  const unasked = inquiry ? withRun(state, { inquiry: { ...inquiry, open: null } }) : state;
  const moved = v.parse(stateSchema(state.rules, step), unasked);
  const follow = (given: Order): Order => {
    const stamp = given.stamp ?? given.at;
    if (given.at <= now - step) return { ...given, at: given.at + step, stamp };
    return given.at <= now ? { ...given, at: now, stamp } : given;
  };
  return { ...moved, controls: { ...moved.controls, orders: moved.controls.orders.map(follow) } };
}
