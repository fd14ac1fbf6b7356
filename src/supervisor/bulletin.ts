import { isIdle } from '../lobby/presence.ts';
import type { LobbyReport } from '../lobby/report.ts';
import type { LobbyState } from '../lobby/state.ts';
import { report, statFiles } from '../lobby/view.ts';
import type { RunFacts } from './checkpoint.ts';
import type { Station } from './station.ts';

/** Waits that an operator is watching for, as against the timeouts that always run. */
const WORTH_SAYING = / waits: |^stopping: |^cancelling |^held: unsure|next try/;

/** Shows a lobby's state to the world: in its stat files, its CPU share, its listener and the log. */
export class Bulletin {
  readonly #station: Station;
  #placed: string | undefined;
  #reported = '';
  #said: readonly string[] = [];

  constructor(station: Station) {
    this.#station = station;
  }

  post(state: LobbyState, run: RunFacts | undefined, now: number): void {
    const station = this.#station;
    station.writeStats(statFiles(state, run?.session ?? '', now), now);
    const mode = isIdle(state, now) ? 'idle' : 'busy';
    if (run && this.#placed !== `${run.identity.pid} ${mode}`) {
      this.#placed = `${run.identity.pid} ${mode}`;
      station.placement.move(run.identity.pid, mode);
    }
    const name = (run?.session ?? station.config.session).replaceAll('\u00a0', ' ');
    const facts = {
      name,
      ...report(state, now),
      pid: run?.identity.pid ?? null,
      port: station.config.ring?.port ?? null,
    };
    station.writeStats({ status: { ...facts, identity: run?.identity, meter: run && station.placement.meter() } }, now);
    this.#announce({ ...facts, problems: station.problems.all });
  }

  #announce(current: LobbyReport): void {
    const json = JSON.stringify(current);
    if (json === this.#reported) return;
    this.#reported = json;
    const lines = [
      ...current.waits.filter((wait) => WORTH_SAYING.test(wait)),
      ...current.drift.map(({ symptom }) => `log drift: ${symptom}`),
    ];
    for (const line of lines) if (!this.#said.includes(line)) this.#station.say(line);
    this.#said = lines;
    this.#station.options.onNews({ type: 'report', report: current });
  }
}
