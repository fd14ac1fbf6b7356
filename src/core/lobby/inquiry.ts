import { SECOND } from '../../base/text/duration.ts';
import { type Count, countOf, countsBots } from './count.ts';
import { withDrift } from './drift.ts';
import { becomeReady, recount, withCount } from './observe.ts';
import { isArriving, loggedHumans, presence } from './presence.ts';
import { type Effect, type Inquiry, type LobbyState, newRun, type Reply, type Run, runOf, withRun } from './state.ts';

export const ANSWER_WITHIN = 2 * SECOND;
/** One lost packet, or one reply from the middle of a map change, proves nothing. */
const TWICE = 2;
const QUICKEST = 100;
/** With `queryinterval` off, a lobby that only a reply can show to be empty is still asked this often. */
const SLOWEST = 30 * SECOND;

function withInquiry(state: LobbyState, run: Run, change: Partial<Inquiry>): LobbyState {
  return withRun(state, { inquiry: { ...run.inquiry, ...change } });
}

/** It has answered before, but not the last question. */
export function owesAnswer({ inquiry }: Run): boolean {
  return inquiry.answered && inquiry.misses > 0;
}

/** A game that does answer has missed one question. The packet may be lost, or we may have been too busy to read it. */
export function deservesRetry(run: Run): boolean {
  return owesAnswer(run) && run.inquiry.misses < TWICE;
}

/** It has answered before, and has since been silent to questions and in its log. */
export function isSilent({ inquiry }: Run): boolean {
  return inquiry.answered && (inquiry.silence?.questions ?? 0) >= TWICE;
}

/** Whether a question could tell anything new. Otherwise an idle lobby has no wake-ups. */
function hasMoreToLearn(state: LobbyState, run: Run, now: number): boolean {
  const { logsPlayers, hangtimeout, freeze } = state.rules;
  const inDoubt = isSilent(run) || (freeze > 0 && owesAnswer(run));
  return presence(state, now) !== 'empty' || !logsPlayers || hangtimeout > 0 || inDoubt;
}

/** When to ask next, apart from the question before a stop. */
export function nextQuestion(state: LobbyState, run: Run, now: number): number | undefined {
  const { query, queryinterval, hangtimeout, logsReady, logsPlayers } = state.rules;
  const { open, askedAt, answered, humans, misses, streak } = run.inquiry;
  if (query === null || open || run.freezer.name === 'frozen') return undefined;
  const usual = queryinterval || (!logsPlayers || (humans ?? 0) > loggedHumans(run) ? SLOWEST : Infinity);
  const interval = Math.max(QUICKEST, Math.min(usual, hangtimeout || Infinity));
  // Only an answer can make it ready, so it is asked eagerly at first, and less so the longer it takes.
  if (!answered && (run.readyAt === null ? !logsReady : !logsPlayers)) {
    const last = askedAt ?? run.since;
    return last + Math.min(interval, Math.max(QUICKEST, (last - run.since) / 4));
  }
  // While it boots, only a count that holds it is asked for again.
  if (run.readyAt === null) return humans && askedAt !== null ? askedAt + interval : undefined;
  // Once in any case, to learn whether asking works.
  if (askedAt === null || askedAt < run.readyAt) return run.readyAt;
  if (!hasMoreToLearn(state, run, now)) return undefined;
  // A lost answer is soon made up for. So is a first count above the log's: some games update theirs a moment late.
  const doubtful = misses === 0 ? streak === 1 && logsPlayers : deservesRetry(run);
  return askedAt + (doubtful ? Math.min(interval, ANSWER_WITHIN) : interval);
}

export function ask(state: LobbyState, run: Run, now: number, effects: Effect[]): LobbyState {
  if (run.inquiry.open) return state;
  effects.push({ type: 'ask', at: now });
  return withInquiry(state, run, { open: { at: now, moves: run.moves }, askedAt: now });
}

/** Output shows that the game lives, whatever becomes of questions. */
export function hearOutput(state: LobbyState): LobbyState {
  const run = runOf(state);
  return run?.inquiry.silence ? withInquiry(state, run, { silence: null }) : state;
}

/** What only an answer could take back must not outlast `query = false`. */
export function forgetIfUnasked(state: LobbyState, now: number, effects: Effect[]): LobbyState {
  const run = runOf(state);
  if (!run || state.rules.query !== null) return state;
  return recount(state, { ...run, inquiry: newRun(now).inquiry }, now, effects);
}

/** No answer is no evidence: the log decides, and the last count is let go once it has twice gone unconfirmed. */
export function missReply(state: LobbyState, run: Run, now: number, effects: Effect[]): LobbyState {
  const { open, misses, silence, humans } = run.inquiry;
  const inquiry = {
    ...run.inquiry,
    open: null,
    humans: humans && misses + 1 < TWICE ? humans : null,
    misses: misses + 1,
    silence: { since: silence?.since ?? open?.at ?? now, questions: (silence?.questions ?? 0) + 1 },
  };
  return recount(state, { ...run, inquiry }, now, effects);
}

/** A reply counts only against what was known when it was asked. A stale one shows no more than that the game lives. */
export function takeReply(state: LobbyState, run: Run, reply: Reply, now: number, effects: Effect[]): LobbyState {
  const alive = { ...run.inquiry, open: null, answered: true, misses: 0, silence: null };
  if (run.inquiry.open?.moves !== run.moves) return readyByAnswer(withRun(state, { inquiry: alive }), run, now);
  const heard = { ...run, inquiry: { ...alive, countsBots: countsBots(state, run, reply, now) } };
  return readyByAnswer(takeCount(state, heard, countOf(state, heard, reply), now, effects), run, now);
}

/**
 * Some games answer long before they take players, so a ready line is waited for until the ready timeout. A game that
 * answers then is not stuck: its line is one that the profile does not know.
 */
function readyByAnswer(state: LobbyState, asked: Run, now: number): LobbyState {
  const { logsReady, readytimeout } = state.rules;
  if (!logsReady) return becomeReady(state, now);
  if (asked.readyAt !== null || readytimeout === 0 || now < asked.since + readytimeout) return state;
  return withDrift(becomeReady(state, now), 'not-ready', 'the game answers its query, and is taken to be ready');
}

function takeCount(state: LobbyState, run: Run, count: Count, now: number, effects: Effect[]): LobbyState {
  const { inquiry } = run;
  const { logsPlayers } = state.rules;
  if (count.humans === null) {
    // A game that gives no count for zero could never take back its last. So that becomes a bound, and then lapses.
    const humans = inquiry.humans && !inquiry.atMost ? inquiry.humans : null;
    return recount(state, { ...run, inquiry: { ...inquiry, humans, atMost: true, streak: 0 } }, now, effects);
  }

  // Where nothing else counts, a bound is the best count there is.
  const atMost = count.atMost && logsPlayers;
  const lean = leaning(run, count, now);
  const streak = Math.sign(inquiry.streak) === lean ? inquiry.streak + lean : lean;
  const heard = { ...run, inquiry: { ...inquiry, humans: count.humans, atMost, streak } };
  const cleared = streak <= -TWICE ? withCount(heard, Math.max(count.most, inquiry.humans ?? 0)) : heard;
  const next = recount(state, cleared, now, effects);
  const [logged, said] = [loggedHumans(run), lean > 0 ? count.humans : count.most];
  if (Math.abs(streak) !== TWICE || !logsPlayers || said === logged) return next;
  return withDrift(next, 'query-disagrees', `the log had ${logged}, and the game said ${said}`);
}

/** 1 if the reply has more humans than the log can account for, -1 if it rules out some that the log fears, or else 0. */
function leaning(run: Run, { humans, atMost, most }: Count, now: number): number {
  const logged = loggedHumans(run);
  if ((humans ?? 0) > logged) return atMost || isArriving(run, now) ? 0 : 1;
  return most < logged || (most === logged && run.unsureUntil > now) ? -1 : 0;
}
