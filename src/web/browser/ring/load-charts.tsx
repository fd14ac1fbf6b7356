import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Sample } from '../../history.ts';
import { Chart, type Plot } from '../chart.tsx';
import { useFetched } from '../fetched.tsx';
import { clock } from '../format.ts';
import type { Live } from '../live.ts';
import { Choice, chosenOf, Legend, Panel } from '../parts.tsx';
import { link, type Route } from '../route.ts';

const RANGES: [string, string][] = [
  ['15m', '15 min'],
  ['3h', '3 hours'],
  ['24h', '24 hours'],
];
const TICKS = [
  ...[2, 5, 15, 30].map((count) => [count, `${count} seconds`] as const),
  ...[1, 2, 5, 15, 30].map((count) => [count * 60, `${count} minutes`] as const),
  ...[1, 3, 6].map((count) => [count * 3600, `${count} hours`] as const),
];
const HEIGHT = 170;
/** A sample stands for the step that ends at its time. */
const STEPS = { x: 'time', curve: 'step-before' } as const;

/** The history as fetched each minute, and in the shortest range the samples that have come since. */
function useSamples(range: string | undefined, { sample, now, connections }: Live): Sample[] {
  const { data } = useFetched<Sample[]>(link('data/history', { range }), connections + Math.floor(now / 60_000));
  const [recent, setRecent] = useState<Sample[]>([]);
  useEffect(() => setRecent((earlier) => (sample ? [...earlier.slice(-60), sample] : [])), [sample]);
  return useMemo(() => {
    const last = data?.at(-1)?.time ?? 0;
    return [...(data ?? []), ...(range === '15m' ? recent.filter(({ time }) => time > last) : [])];
  }, [data, recent, range]);
}

export function LoadCharts({ route, live }: { route: Route; live: Live }) {
  const samples = useSamples(chosenOf(route, 'range', RANGES), live);
  const [first, last] = [samples[0], samples.at(-1)];
  const enough = first && last && first !== last;
  const waiting = <p class="loading">Nothing to draw yet. The record begins when the dashboard starts.</p>;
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
          {enough ? (
            <Chart
              label={`Players since ${clock(first.time)}, now ${last.players} in ${last.seats} seats`}
              height={HEIGHT}
              data={samples}
              draw={(Plot, width) => playersChart(Plot, width, samples)}
            />
          ) : (
            waiting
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
          {enough ? (
            <Chart
              label={`CPU since ${clock(first.time)}, now ${last.cpuBusy}% busy and ${last.cpuIdle}% idle`}
              height={HEIGHT}
              data={samples}
              draw={(Plot, width) => cpuChart(Plot, width, samples)}
            />
          ) : (
            waiting
          )}
        </Panel>
      </div>
    </>
  );
}

function axes(Plot: Plot, samples: Sample[], width: number, top: number) {
  const seconds = ((samples.at(-1)?.time ?? 0) - (samples[0]?.time ?? 0)) / 1000;
  // The library's own choice of ticks can be twice as dense as asked, and their labels then collide.
  const [step, ticks] = TICKS.find(([step]) => seconds / step < (width - 60) / 80) ?? [Infinity, '12 hours'];
  const format = new Intl.DateTimeFormat(undefined, { timeStyle: step < 60 ? 'medium' : 'short', hourCycle: 'h23' });
  return {
    marginLeft: 32,
    marginRight: 24,
    marginTop: 10,
    marginBottom: 24,
    x: {
      type: 'time',
      label: null,
      ticks: Plot.timeInterval(ticks),
      tickSize: 0,
      tickPadding: 8,
      tickFormat: format.format,
    },
    y: { domain: [0, top], nice: 4, ticks: 4, grid: true, label: null, tickSize: 0, tickFormat: 'd' },
  } as const;
}

function playersChart(Plot: Plot, width: number, samples: Sample[]) {
  const title = ({ time, players, seats }: Sample): string => `${clock(time)}\n${players} of ${seats} seats taken`;
  return {
    ...axes(Plot, samples, width, Math.max(4, ...samples.map(({ players, seats }) => Math.max(players, seats)))),
    marks: [
      Plot.areaY(samples, { ...STEPS, y: 'seats', fill: 'var(--grey)', fillOpacity: 0.13 }),
      Plot.lineY(samples, { ...STEPS, y: 'seats', stroke: 'var(--grey)', strokeWidth: 1 }),
      Plot.areaY(samples, { ...STEPS, y: 'players', fill: 'var(--blue)', fillOpacity: 0.25 }),
      Plot.lineY(samples, { ...STEPS, y: 'players', stroke: 'var(--blue)', strokeWidth: 2 }),
      Plot.tip(samples, Plot.pointerX({ x: 'time', y: 'players', title })),
    ],
  };
}

function cpuChart(Plot: Plot, width: number, samples: Sample[]) {
  const both = ({ cpuBusy, cpuIdle }: Sample): number => cpuBusy + cpuIdle;
  const title = ({ time, cpuBusy, cpuIdle }: Sample): string => `${clock(time)}\n${cpuBusy}% busy, ${cpuIdle}% idle`;
  return {
    ...axes(Plot, samples, width, Math.max(4, ...samples.map(both))),
    marks: [
      Plot.areaY(samples, { ...STEPS, y1: 'cpuIdle', y2: both, fill: 'var(--violet)', fillOpacity: 0.25 }),
      Plot.areaY(samples, { ...STEPS, y: 'cpuIdle', fill: 'var(--green)', fillOpacity: 0.4 }),
      Plot.lineY(samples, { ...STEPS, y: both, stroke: 'var(--violet)', strokeWidth: 2 }),
      Plot.lineY(samples, { ...STEPS, y: 'cpuIdle', stroke: 'var(--green)', strokeWidth: 2 }),
      Plot.tip(samples, Plot.pointerX({ x: 'time', y: both, title })),
    ],
  };
}
