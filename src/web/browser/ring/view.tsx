import { plural } from '../../../text/terminal.ts';
import type { Live } from '../live.ts';
import { Empty, useTitle } from '../parts.tsx';
import type { Route } from '../route.ts';
import { site } from '../site.ts';
import { advise } from './advice.ts';
import { RingDrawing } from './drawing.tsx';
import { LoadCharts } from './load-charts.tsx';
import { LobbyCard } from './lobby-card.tsx';

export function RingView({ route, live }: { route: Route; live: Live }) {
  useTitle('Ring');
  const { status } = live;
  if (!status && live.lost) return <Empty title="The ring's state is unknown">Nothing has come from the server.</Empty>;
  if (!status) return <p class="loading">Connecting…</p>;
  const advice = advise(status, site.locked);
  return (
    <div class={live.lost ? 'stale' : ''}>
      {status.topology.length > 0 && (
        <details class="notice amber wide" open={status.topology.length <= 3}>
          <summary>
            <b>The ring's links have {plural(status.topology.length, 'fault')}.</b> Run{' '}
            <code>lobbyring doctor --fix</code>.
          </summary>
          <ul>
            {status.topology.map((fault) => (
              <li key={fault}>{fault}</li>
            ))}
          </ul>
        </details>
      )}
      <div class="overview">
        <section class="panel drawing">
          <div class={`advice ${advice.lobby === undefined ? 'grey' : 'green'}`} aria-live="polite">
            <h1>{advice.title}</h1>
            <p>{advice.detail}</p>
          </div>
          <RingDrawing lobbies={status.lobbies} />
          {status.lobbies.length > 1 && <p class="hint">A lobby starts when the one it points at is full.</p>}
        </section>
        <section>
          <h2 class="unseen">Lobbies</h2>
          <ul class="lobbies">
            {status.lobbies.map((lobby) => (
              <LobbyCard key={lobby.lobby} lobby={lobby} now={live.now} />
            ))}
          </ul>
        </section>
      </div>
      <LoadCharts route={route} live={live} />
    </div>
  );
}
