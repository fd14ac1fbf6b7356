import { useEffect, useMemo, useState } from 'preact/hooks';
import { localTime } from '../../../../base/text/time.ts';
import type { Sample } from '../../history/samples.ts';
import { Chart, type Plot } from '../chart.tsx';
import { useFetched } from '../fetched.tsx';
import type { Live } from '../live.ts';
import { Choice, chosenOf, Legend, Panel } from '../parts.tsx';
import { link, type Route } from '../route.ts';

const RANGES: [string, string][] = [
  ['15m', '15 min'],
  ['3h', '3 h'],
  ['24h', '24 h'],
  ['7d', '7 days'],
  ['30d', '30 days'],
];
const TICKS = [
  ...[2, 5, 15, 30].map((count) => [count, `${count} seconds`] as const),
  ...[1, 2, 5, 15, 30].map((count) => [count * 60, `${count} minutes`] as const),
  ...[1, 3, 6, 12].map((count) => [count * 3600, `${count} hours`] as const),
  ...[1, 2].map((count) => [count * 86_400, `${count} days`] as const),
  [7 * 86_400, '1 week'] as const,
];
const HEIGHT = 170;

/** What the charts draw: the samples, and the time at their right edge. */
interface Shown {
  samples: Sample[];
  now: number;
}

/** The history as fetched each minute, and in the shortest range the samples that have come since. */
function useShown(range: string | undefined, { samples, now, connections }: Live): Shown {
  const { data } = useFetched<Sample[]>(link('data/history', { range }), connections + Math.floor(now / 60_000));
  const [recent, setRecent] = useState<Sample[]>([]);
  useEffect(() => setRecent((earlier) => merge(earlier, samples).slice(-60)), [samples]);
  const live = range === '15m' ? recent : undefined;
  return useMemo(() => ({ samples: merge(data ?? [], live ?? []), now }), [data, live]);
}

/** Of two copies of a sample, the longer is the later. */
function merge(...lists: Sample[][]): Sample[] {
  const sorted = lists.flat().sort((a, b) => a.from - b.from || a.time - b.time);
  return sorted.filter(({ from }, index) => sorted[index + 1]?.from !== from);
}

export function LoadCharts({ route, live }: { route: Route; live: Live }) {
  const shown = useShown(chosenOf(route, 'range', RANGES), live);
  const [first, last] = [shown.samples[0], shown.samples.at(-1)];
  const nothing = <p class="loading">Nothing was observed in this time.</p>;
  return (
    <>
      <div class="heading minor">
        <h2>Over time</h2>
        <Choice route={route} name="range" label="Time range" options={RANGES} />
      </div>
      <div class="pair">
        <Panel
          title="Players"
          aside={
            <Legend
              entries={[
                ['blue', 'Players'],
                ['grey', 'Seats on offer'],
              ]}
            />
          }
        >
          {first && last ? (
            <Chart
              label={`Players since ${localTime(first.from, shown.now)}, last ${last.players} in ${last.seats} seats`}
              height={HEIGHT}
              data={shown}
              draw={(Plot, width) => playersChart(Plot, width, shown)}
            />
          ) : (
            nothing
          )}
        </Panel>
        <Panel
          title="CPU, % of one core"
          aside={
            <Legend
              entries={[
                ['violet', 'Busy'],
                ['green', 'Idle'],
              ]}
            />
          }
        >
          {first && last ? (
            <Chart
              label={`CPU since ${localTime(first.from, shown.now)}, last ${last.cpuBusy}% busy and ${last.cpuIdle}% idle`}
              height={HEIGHT}
              data={shown}
              draw={(Plot, width) => cpuChart(Plot, width, shown)}
            />
          ) : (
            nothing
          )}
        </Panel>
      </div>
    </>
  );
}

/** Each sample at both its ends, and between two that do not meet a point with no values, which breaks the line. */
function outline(samples: Sample[]): Sample[] {
  return samples.flatMap((sample, index) => {
    const ends = [{ ...sample, time: sample.from }, sample];
    const gap = { ...sample, players: NaN, seats: NaN, cpuBusy: NaN, cpuIdle: NaN };
    return samples[index + 1]?.from === sample.time ? ends : [...ends, gap];
  });
}

function axes(Plot: Plot, { samples, now }: Shown, width: number, top: number) {
  const domain = [samples[0]?.from ?? now, Math.max(now, samples.at(-1)?.time ?? now)] as const;
  const seconds = (domain[1] - domain[0]) / 1000;
  // The library's own choice of ticks can be twice as dense as asked, and their labels then collide.
  const [step, ticks] = TICKS.find(([step]) => seconds / step < (width - 60) / 80) ?? [Infinity, '2 weeks'];
  const time = { timeStyle: step < 60 ? 'medium' : 'short', hourCycle: 'h23' } as const;
  const format = new Intl.DateTimeFormat(undefined, step < 86_400 ? time : { month: 'short', day: 'numeric' });
  return {
    marginLeft: 32,
    marginRight: 24,
    marginTop: 10,
    marginBottom: 24,
    x: {
      type: 'time',
      domain,
      label: null,
      ticks: Plot.timeInterval(ticks),
      tickSize: 0,
      tickPadding: 8,
      tickFormat: format.format,
    },
    y: { domain: [0, top], nice: 4, ticks: 4, grid: true, label: null, tickSize: 0, tickFormat: 'd' },
  } as const;
}

function playersChart(Plot: Plot, width: number, shown: Shown) {
  const { samples, now } = shown;
  const line = outline(samples);
  const title = ({ time, players, seats }: Sample): string =>
    `${localTime(time, now)}\n${players} of ${seats} seats taken`;
  return {
    ...axes(Plot, shown, width, Math.max(4, ...samples.map(({ players, seats }) => Math.max(players, seats)))),
    marks: [
      Plot.areaY(line, { x: 'time', y1: 0, y2: 'seats', fill: 'var(--grey)', fillOpacity: 0.13 }),
      Plot.lineY(line, { x: 'time', y: 'seats', stroke: 'var(--grey)', strokeWidth: 1 }),
      Plot.areaY(line, { x: 'time', y1: 0, y2: 'players', fill: 'var(--blue)', fillOpacity: 0.25 }),
      Plot.lineY(line, { x: 'time', y: 'players', stroke: 'var(--blue)', strokeWidth: 2 }),
      Plot.tip(samples, Plot.pointerX({ x: 'time', y: 'players', title })),
    ],
  };
}

function cpuChart(Plot: Plot, width: number, shown: Shown) {
  const { samples, now } = shown;
  const line = outline(samples);
  const both = ({ cpuBusy, cpuIdle }: Sample): number => cpuBusy + cpuIdle;
  const title = ({ time, cpuBusy, cpuIdle }: Sample): string =>
    `${localTime(time, now)}\n${cpuBusy}% busy, ${cpuIdle}% idle`;
  return {
    ...axes(Plot, shown, width, Math.max(4, ...samples.map(both))),
    marks: [
      Plot.areaY(line, { x: 'time', y1: 'cpuIdle', y2: both, fill: 'var(--violet)', fillOpacity: 0.25 }),
      Plot.areaY(line, { x: 'time', y1: 0, y2: 'cpuIdle', fill: 'var(--green)', fillOpacity: 0.4 }),
      Plot.lineY(line, { x: 'time', y: both, stroke: 'var(--violet)', strokeWidth: 2 }),
      Plot.lineY(line, { x: 'time', y: 'cpuIdle', stroke: 'var(--green)', strokeWidth: 2 }),
      Plot.tip(samples, Plot.pointerX({ x: 'time', y: both, title })),
    ],
  };
}
