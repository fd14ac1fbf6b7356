import type { Party, Round, TimelineKill } from '../../../matches/types.ts';
import { plural } from '../../../text/terminal.ts';
import { Chart, type Plot } from '../chart.tsx';
import { minutes } from '../format.ts';
import { PlayerName, teamTone } from './names.tsx';

export function Timeline({ rounds }: { rounds: Round[] }) {
  const kills = rounds.flatMap((round) => round.kills);
  const timed = kills.filter(({ kind, seconds }) => kind === 'kill' && seconds !== null);
  return (
    <>
      {timed.length > 1 && (
        <Chart
          label="Kills as the match went on. They are listed below."
          height={190}
          data={rounds}
          draw={(Plot, width) => race(Plot, width, rounds, timed)}
        />
      )}
      <div class={rounds.length > 1 ? 'rounds' : 'rounds single'}>
        {rounds.map(({ round, kills }, index) => (
          <section key={index}>
            <h3>
              {round === null ? 'All kills' : `Round ${round}`} <span>{plural(kills.length, 'kill')}</span>
            </h3>
            <ol>
              {kills.map((kill, order) => (
                <KillLine key={order} kill={kill} />
              ))}
            </ol>
          </section>
        ))}
      </div>
    </>
  );
}

function KillLine({ kill: { seconds, kind, shooter, victim, weapon, hit } }: { kill: TimelineKill }) {
  return (
    <li>
      <time>{seconds === null ? '–' : minutes(seconds)}</time>
      <span>
        {kind === 'kill' && shooter && (
          <>
            <Who party={shooter} /> <i>killed</i>{' '}
          </>
        )}
        <Who party={victim} />
        {kind !== 'kill' && <i> {kind === 'world' ? 'died' : 'died by their own hand'}</i>}
      </span>
      <small>{[weapon, hit].filter(Boolean).join(', ')}</small>
    </li>
  );
}

function Who({ party: { name, team, bot } }: { party: Party }) {
  const unnamed = `${team === null ? 'A' : `Team ${team}`} ${bot ? 'bot' : 'player'}`;
  return (
    <span class={team === null ? 'who' : `who ${teamTone(team)}`}>
      <PlayerName name={name ?? unnamed} bot={bot && name !== null} />
    </span>
  );
}

/** Each team's running count of kills, or everyone's in a game with no teams. */
function race(Plot: Plot, width: number, rounds: Round[], kills: TimelineKill[]) {
  const end = kills.reduce((latest, { seconds }) => Math.max(latest, seconds ?? 0), 0);
  const teams = [...new Set(kills.flatMap(({ shooter, victim }) => [shooter?.team ?? null, victim.team]))];
  const lines = teams.map((team) => {
    const times = kills.filter(({ shooter }) => (shooter?.team ?? null) === team).map(({ seconds }) => seconds ?? 0);
    const points = times.sort((a, b) => a - b).map((seconds, index) => [seconds, index + 1]);
    const colour = `var(--${team === null ? 'violet' : teamTone(team)})`;
    return { colour, points, whole: [[Math.min(0, times[0] ?? 0), 0], ...points, [end, times.length]] };
  });
  const starts = rounds.flatMap(({ round, seconds }) => (round === null || seconds === null ? [] : [seconds]));
  const step = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800].find((each) => end / each < width / 80) ?? end / 4;
  return {
    marginLeft: 30,
    marginTop: 24,
    marginBottom: 26,
    x: { label: null, tickSize: 0, tickPadding: 8, ticks: Plot.numberInterval(step), tickFormat: minutes },
    y: {
      label: 'Kills',
      labelArrow: false,
      grid: true,
      tickSize: 0,
      ticks: Math.min(4, kills.length / 2),
      tickFormat: 'd',
    },
    marks: [
      Plot.ruleX(starts, { strokeOpacity: 0.3, strokeDasharray: '2 3' }),
      ...lines.flatMap(({ colour, points, whole }) => [
        Plot.line(whole, { curve: 'step-after', stroke: colour, strokeWidth: 2 }),
        kills.length <= width / 8 ? Plot.dot(points, { r: 3, fill: colour }) : null,
      ]),
    ],
  };
}
