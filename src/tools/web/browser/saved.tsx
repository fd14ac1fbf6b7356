import {
  combine,
  rounded,
  type Savings,
  timeIn,
  timeRun,
  timeSaved,
  USES,
  type Usage,
  type Use,
} from '../history/usage.ts';
import { Await, useFetched } from './fetched.tsx';
import { lapse, moment } from './format.ts';
import type { Live } from './live.ts';
import { Choice, chosenOf, Legend } from './parts.tsx';
import { type Column, Table } from './records/table.tsx';
import { link, type Route } from './route.ts';

const PERIODS: [string, string][] = [
  ['24h', '24 h'],
  ['7d', '7 days'],
  ['30d', '30 days'],
];
const LOOKS: Record<Use, [tone: string, label: string]> = {
  played: ['blue', 'With players'],
  empty: ['amber', 'Running empty'],
  frozen: ['violet', 'Frozen'],
  asleep: ['green', 'Asleep'],
  spare: ['grey', 'Off, not needed'],
  out: ['red', 'Out of service'],
};
/** With more, the table waits until it is asked for. */
const MOST_ROWS = 8;
const REFRESH = 10_000;

interface Props {
  route: Route;
  live: Live;
  /** What a row is. */
  of: string;
  nameOf(key: string): string;
}

/** Time run, against running every lobby all the time. */
export function Saved({ route, live, ...props }: Props) {
  const url = link('data/saved', { period: chosenOf(route, 'period', PERIODS) });
  const savings = useFetched<Savings>(url, live.connections + Math.floor(live.now / REFRESH));
  return (
    <>
      <div class="heading minor">
        <h2>What was saved</h2>
        <Choice route={route} name="period" label="Period" options={PERIODS} />
      </div>
      <section class="panel saved">
        <Await the={savings}>{(data) => <Figures {...data} {...props} />}</Await>
      </section>
    </>
  );
}

/** In hours however many, so that rows can be compared. It leaves nothing out, so that they add up. */
function hours(ms: number): string {
  const whole = Math.round(ms / 1000);
  const parts = Object.entries({ h: Math.floor(whole / 3600), m: Math.floor(whole / 60) % 60, s: whole % 60 });
  return parts.flatMap(([unit, count]) => (count > 0 ? count + unit : [])).join(' ') || '0s';
}

function Figures({ since, rows: exact, cpu, of, nameOf }: Savings & Pick<Props, 'of' | 'nameOf'>) {
  const rows = rounded(exact);
  const sum = combine(rows.map(({ usage }) => usage));
  const [ran, saved] = [timeRun(sum), timeSaved(sum)];
  if (since === null || ran + saved === 0) return <p class="loading">Nothing has run yet.</p>;
  const table = <Breakdown rows={rows} of={of} nameOf={nameOf} />;
  return (
    <>
      <p class="verdict">
        <b>{saved > 0 ? `${Math.floor((100 * saved) / (ran + saved))}% less running.` : 'Nothing yet.'}</b> Games ran
        for {hours(ran)}, where running all the time would have made it {hours(ran + saved)}.
        {cpu !== null &&
          cpu >= 1 &&
          ` At the rate measured in empty games, that spared ${lapse(cpu * 1000)} of CPU time.`}
      </p>
      <Shares usage={sum} />
      <Legend entries={USES.filter((use) => sum[use]).map((use) => LOOKS[use])} />
      {rows.length <= MOST_ROWS ? (
        table
      ) : (
        <details>
          <summary>Show all {rows.length}</summary>
          {table}
        </details>
      )}
      <p class="hint">
        Since {moment(since)}. Only time that was observed counts, and a game that was out of service saved nothing.
      </p>
    </>
  );
}

function Breakdown({ rows, of, nameOf }: Pick<Savings & Props, 'rows' | 'of' | 'nameOf'>) {
  const figure = (title: string, uses: Use[], kind = 'figure'): Column<Savings['rows'][number]> => ({
    title,
    kind,
    cell: ({ usage }) => (timeIn(usage, uses) > 0 ? hours(timeIn(usage, uses)) : undefined),
  });
  return (
    <Table
      label="What was saved"
      rows={rows}
      columns={[
        { title: of, cell: ({ name }) => <bdi>{nameOf(name)}</bdi> },
        { title: 'Share of time', kind: 'extra share', cell: ({ usage }) => <Shares usage={usage} /> },
        figure('Ran', ['played', 'empty']),
        figure('Played', ['played']),
        figure('Slept', ['asleep', 'frozen']),
        figure('Off', ['spare']),
        figure('Observed', [...USES], 'figure extra'),
      ]}
    />
  );
}

function Shares({ usage }: { usage: Usage }) {
  return (
    <span class="shares">
      {USES.filter((use) => usage[use]).map((use) => {
        const [tone, label] = LOOKS[use];
        return (
          <i key={use} class={tone} style={{ flexGrow: usage[use] }} title={`${label}: ${hours(usage[use] ?? 0)}`} />
        );
      })}
    </span>
  );
}
