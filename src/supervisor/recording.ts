import { UserError } from '../errors.ts';
import { DOUBT_LASTS } from '../lobby/presence.ts';
import type { LobbyState } from '../lobby/state.ts';
import { isRunning, signalFamily } from '../process/family.ts';
import { removePipes } from '../process/pipes.ts';
import type { Recovered, RunFacts, SavedRun } from './checkpoint.ts';
import { LogInterpreter } from './log-interpreter.ts';
import { Output } from './output.ts';
import type { Station } from './station.ts';

/** One run's machine, wired to its logs and to the record writer. */
export interface Recording {
  facts: RunFacts;
  machine: LogInterpreter;
  output: Output;
}

export function beginRecording(station: Station, facts: RunFacts, state: LobbyState, saved?: SavedRun): Recording {
  const { game, password, logsize, logcap } = station.config;
  const { session, logdir } = facts;
  const output = new Output({ ...facts, password, logsize, logcap }, saved?.log);
  const machine = new LogInterpreter(
    { game, session, password },
    state,
    {
      line(stream, text, events, now) {
        output.line(stream, text, now);
        if (events) for (const event of events) station.options.onNews({ type: 'game', event });
      },
      match: (match) => void (logdir && station.store.add({ ...match, dir: logdir, session })),
      dropped: (stream) =>
        station.problems.set('long line', `a line of over 8 MiB on the game's ${stream} was dropped`),
    },
    // Another game's reader could make nothing of this one's memory.
    saved && (saved.game === game.name ? saved.machine : { ...saved.machine, reader: game.reader({ session }).save() }),
  );
  return { facts, machine, output };
}

/** Runs a journal through the machine again. Records that were written the first time are found there, and kept. */
export function replayJournal(station: Station, { frames, gap }: Recovered, saved: SavedRun, now: number): Recording {
  const { game, identity, since, session, logdir, debug, console, terminal } = saved;
  const facts = { game, identity, since, session, logdir, debug, console, terminal };
  const recording = beginRecording(station, facts, saved.lobby, saved);
  const { machine } = recording;
  for (const { kind, time, body } of frames) {
    if (kind === 'state') machine.state = JSON.parse(body.toString());
    else if (kind !== 'checkpoint') machine.feed(kind, body, time);
  }
  recording.output.flush();
  machine.effects.length = 0;
  const { phase } = machine.state;
  // A join may have been among the lines that the journal missed.
  if (gap && phase.name === 'running') {
    machine.state = { ...machine.state, phase: { ...phase, run: { ...phase.run, unsureUntil: now + DOUBT_LASTS } } };
  }
  return recording;
}

/** The run that the last supervisor left, if its game can be taken over. One on a terminal has lost it. */
export function adoptable({ recovered, config, premises }: Station): SavedRun | undefined {
  const run = recovered?.run;
  if (!run || run.terminal || !isRunning(run.identity)) return undefined;
  if (run.game === config.game.name) return run;
  const server = `a ${run.game} server (pid ${run.identity.pid})`;
  throw new UserError(
    `${server} still runs from ${premises.runDir}; adopt it as that game and stop it, then change games`,
  );
}

/** Tidies up after a run that ended with no supervisor: writes its match as partial, and ends its stragglers. */
export function salvage(station: Station, now: number): void {
  const { recovered } = station;
  if (recovered?.token !== undefined) signalFamily({ token: recovered.token }, 'SIGKILL');
  if (recovered?.run) {
    const { machine, output } = replayJournal(station, recovered, recovered.run, now);
    machine.dispatch({ type: 'ended', code: null }, now);
    output.finish();
    station.say('the last game ended with no supervisor; its log and any match have been recovered');
  }
  station.recovered = undefined;
  removePipes(station.premises.runDir);
  station.clearStats();
  station.checkpoint();
}
