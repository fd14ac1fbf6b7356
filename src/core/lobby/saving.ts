import { MINUTE } from '../../base/text/duration.ts';
import { type Effect, type LobbyState, type Run, runOf, withRun } from './state.ts';
import { emptySince } from './stop-table.ts';

/** The most that a save is waited for, beyond any grace. */
export const LONGEST_SAVE = 10 * MINUTE;

/** Tells the game to save, if it can be told. With no room, a save would cost the last one. */
export function save(state: LobbyState, now: number, effects: Effect[]): LobbyState {
  const { phase, rules } = state;
  if (phase.name !== 'running' || !rules.saves || phase.run.cramped || phase.run.readyAt === null) return state;
  effects.push({ type: 'save' });
  return withRun(state, { save: { at: now, over: false } });
}

/** Once each time that the lobby has emptied, so that a world which nobody touches stays as it is. */
export function owesSave(state: LobbyState, run: Run): boolean {
  return state.rules.saves && !run.cramped && (run.save === null || run.save.at < emptySince(state));
}

export function afterSave(state: LobbyState): LobbyState {
  const asked = runOf(state)?.save;
  return asked ? withRun(state, { save: { ...asked, over: true } }) : state;
}

/** Until when a save that is under way is waited for. */
export const savingUntil = ({ save }: Run): number => (save && !save.over ? save.at + LONGEST_SAVE : 0);

export function withSaving(state: LobbyState, saving: boolean, now: number): LobbyState {
  const since = runOf(state)?.savingSince;
  return since === undefined || saving === (since !== null)
    ? state
    : withRun(state, { savingSince: saving ? now : null });
}

/** Until when no stop begins. A command waits its turn behind a save, but a signal would break into it. */
export function sparedUntil(state: LobbyState): number {
  const since = runOf(state)?.savingSince;
  return since != null && state.rules.firstRung !== 'ask' ? since + state.rules.grace : 0;
}
