import { render } from 'preact';
import { clock } from './format.ts';
import { type Live, useLive } from './live.ts';
import { Empty, useTitle } from './parts.tsx';
import { ActivityView } from './records/activity.tsx';
import { ArenasView } from './records/arenas.tsx';
import { MatchView } from './records/match.tsx';
import { MatchesView } from './records/matches.tsx';
import { PlayersView } from './records/players.tsx';
import { RingView } from './ring/view.tsx';
import { link, type Route, useRoute } from './route.ts';
import { site } from './site.ts';

const TABS = Object.entries({
  '': 'Ring',
  matches: 'Matches',
  players: 'Players',
  arenas: 'Arenas',
  activity: 'Activity',
}).filter(([path]) => !(site.public && path === 'players'));

function View({ route, live }: { route: Route; live: Live }) {
  const props = { route, edition: live.records };
  if (route.path === '') return <RingView route={route} live={live} />;
  if (route.path === 'matches') return <MatchesView {...props} />;
  if (/^matches\/[^/]+$/.test(route.path)) return <MatchView {...props} />;
  if (route.path === 'players' && !site.public) return <PlayersView {...props} />;
  if (route.path === 'arenas') return <ArenasView {...props} />;
  if (route.path === 'activity') return <ActivityView {...props} />;
  return <Missing hidden={route.path === 'players'} />;
}

function Missing({ hidden }: { hidden: boolean }) {
  useTitle('Not found');
  return (
    <Empty title={hidden ? 'This dashboard does not name players' : 'There is no such page'}>
      <a href={link('')}>See the ring</a>
    </Empty>
  );
}

function App() {
  const route = useRoute();
  const live = useLive();
  const [tone, connection] = live.lost ? ['red', 'Offline'] : live.status ? ['green', 'Live'] : ['grey', 'Connecting'];
  return (
    <>
      <header class="top">
        <div>
          <a class="brand" href={link('')}>
            <img src={link('assets/icon.svg')} alt="" width="26" height="26" />
            <b>lobbyring</b>
            <span>{site.game}</span>
          </a>
          <nav class="views" aria-label="Views">
            {TABS.map(([path, title]) => (
              <a key={path} href={link(path)} aria-current={route.path.split('/')[0] === path ? 'page' : undefined}>
                {title}
              </a>
            ))}
          </nav>
          <span class={`pill ${tone}`}>{connection}</span>
        </div>
      </header>
      <main tabIndex={-1}>
        {live.lost && (
          <p class="notice red wide" role="alert">
            <b>No news from the server.</b> {live.status && `This is how things stood at ${clock(live.now)}. `}
            Lobbies run without the dashboard, and this page will catch up when it is back.
          </p>
        )}
        <View route={route} live={live} />
      </main>
    </>
  );
}

render(<App />, document.body);
