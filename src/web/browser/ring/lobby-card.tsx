import { STATES } from '../../../status/states.ts';
import type { LobbyStatus } from '../../../status/types.ts';
import { plural } from '../../../text/terminal.ts';
import { lapse, minutes } from '../format.ts';
import { site } from '../site.ts';

export function LobbyCard({ lobby, now }: { lobby: LobbyStatus; now: number }) {
  const { label, tone } = STATES[lobby.state];
  const age = (time: string): number => Math.max(0, now - Date.parse(time));
  const facts: [string, string | number | null | false][] = [
    ['Arena', lobby.arena],
    ['Match', lobby.match && minutes(age(lobby.match) / 1000)],
    ['Bots', lobby.bots > 0 && lobby.bots],
    ['Up', lobby.since && lapse(age(lobby.since))],
    ['Port', lobby.port],
    ['Watches', lobby.watches !== null && `lobby ${lobby.watches}`],
  ];
  return (
    <li
      class={`lobby ${tone} ${!STATES[lobby.state].active ? 'off' : ''}`}
      data-lobby={lobby.lobby}
      data-state={lobby.state}
    >
      <header>
        <span class="number" aria-hidden="true">
          {lobby.lobby}
        </span>
        <div>
          <h3>{lobby.name}</h3>
          <span class="pill">{label}</span>
          {lobby.holder && (
            <span class="tag" title="It has flag/up, so it runs when no other lobby does">
              Holder
            </span>
          )}
          {site.locked.includes(lobby.lobby) && <span class="tag">Password</span>}
        </div>
        <span class="count">
          <b>{lobby.players}</b> / {lobby.capacity}
          <span class="unseen"> seats taken</span>
        </span>
      </header>
      <dl>
        {facts
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
      {lobby.waits.map((wait) => (
        <p key={wait} class="wait">
          {wait}
        </p>
      ))}
      {lobby.problems.map((problem) => (
        <p key={problem} class="notice red">
          {problem}
        </p>
      ))}
      {lobby.drift.map(({ kind, symptom, count, samples }) => (
        <details key={kind} class="notice amber">
          <summary>
            <b>Log drift:</b> {symptom} ({plural(count, 'time')})
          </summary>
          {samples.length > 0 && <pre>{samples.join('\n')}</pre>}
          <p>
            The game's log may no longer fit its profile. Run <code>lobbyring doctor</code>.
          </p>
        </details>
      ))}
    </li>
  );
}
