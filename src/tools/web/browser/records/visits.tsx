import { useMemo } from 'preact/hooks';
import type { RingStatus } from '../../../../run/status/types.ts';
import type { VisitsPage } from '../../visits.ts';
import { Await, useFetched } from '../fetched.tsx';
import { lapse, moment, number, plainName } from '../format.ts';
import type { Live } from '../live.ts';
import { Choice, chosenOf, Empty, Heading } from '../parts.tsx';
import { link, type Route } from '../route.ts';
import { Table } from './table.tsx';

const DAYS: [string, string][] = [
  ['1', 'Since yesterday'],
  ['7', '7 days'],
  ['30', '30 days'],
];

export function VisitsView({ route, live }: { route: Route; live: Live<RingStatus> }) {
  const since = new Date().setHours(-24 * Number(chosenOf(route, 'days', DAYS)), 0, 0, 0);
  const lobbies = live.status?.lobbies ?? [];
  const present = JSON.stringify(lobbies.map(({ who, players }) => [who, players]));
  const edition = useMemo(() => performance.now(), [present, live.connections]);
  const page = useFetched<VisitsPage>(link('data/visits', { since }), edition);
  return (
    <>
      <Heading title="Visits" note="Who has played, newest first">
        <Choice route={route} name="days" label="Period" options={DAYS} />
      </Heading>
      <Await the={page}>
        {({ visits, total, kept }) =>
          total === 0 ? (
            <Empty title={kept ? 'Nobody has been on in this time' : 'No visits are kept, as keepvisits is 0'} />
          ) : (
            <section class="panel">
              <Table
                label="Visits"
                rows={visits}
                columns={[
                  { title: 'Player', cell: ({ name }) => (name === null ? undefined : <bdi>{plainName(name)}</bdi>) },
                  lobbies.length > 1 && { title: 'Lobby', kind: 'figure', cell: ({ lobby }) => lobby },
                  { title: 'Joined', cell: ({ joined }) => (joined === null ? 'Unknown' : moment(joined)) },
                  {
                    title: 'Left',
                    kind: 'extra',
                    cell: ({ left, on }) => (on ? 'Still on' : left === null ? 'Unknown' : moment(left)),
                  },
                  {
                    title: 'For',
                    kind: 'figure',
                    cell: ({ joined, left, on }) =>
                      on ? 'On now' : joined === null || left === null ? undefined : lapse(left - joined),
                  },
                ]}
              />
              {total > visits.length && (
                <p class="hint">
                  These are the latest {number(visits.length)} of {number(total)}.
                </p>
              )}
            </section>
          )
        }
      </Await>
    </>
  );
}
