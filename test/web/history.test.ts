import { expect, test } from 'vitest';
import { History } from '../../src/web/history.ts';
import { lobby, ring, STOPPED } from './support.ts';

const using = (busy, idle, players = 0, pid = 7) =>
  ring(lobby(1, { players, pid, cpu: { busy, idle } }), lobby(2, STOPPED));

test('turns CPU seconds into percent of a core, across a dip and a respawn', () => {
  const history = new History(using(100, 50), 0);
  history.add(using(100, 50.2), 2000);
  history.add(using(101.5, 50.2, 3), 4000);
  history.add(using(101.4, 50.2, 3), 6000);
  history.add(using(0.5, 0, 1, 8), 8000);
  expect(history.samples('15m')).toEqual([
    { time: 2000, players: 0, seats: 4, cpuBusy: 0, cpuIdle: 10 },
    { time: 4000, players: 3, seats: 4, cpuBusy: 75, cpuIdle: 0 },
    { time: 6000, players: 3, seats: 4, cpuBusy: 0, cpuIdle: 0 },
    { time: 8000, players: 1, seats: 4, cpuBusy: 25, cpuIdle: 0 },
  ]);
});

test('a long step has the peak of players and the mean of CPU', () => {
  const history = new History(using(0, 0), 0);
  for (let tick = 1; tick <= 15; tick++) history.add(using(Math.min(tick, 3) * 2, 0, tick === 2 ? 4 : 0), tick * 2000);
  expect(history.samples('3h')).toEqual([{ time: 30_000, players: 4, seats: 4, cpuBusy: 20, cpuIdle: 0 }]);
});

test('stops growing, and starts again when the clock is set back', () => {
  const history = new History(using(0, 0), 0);
  const status = using(0, 0);
  for (let now = 2000; now < 26 * 3_600_000; now += 2000) history.add(status, now);
  expect(['15m', '3h', '24h'].map((range) => history.samples(range).length)).toEqual([450, 360, 360]);
  history.add(status, 0);
  history.add(status, 2000);
  expect(history.samples('15m').map(({ time }) => time)).toEqual([2000]);
});
