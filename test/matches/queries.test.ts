import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatTime } from '../../src/base/text/time.ts';
import { VisitStore } from '../../src/io/records/visits.ts';
import { parseWindow } from '../../src/setup/config/schedule.ts';
import { parseFilterTime } from '../../src/tools/matches/filter-time.ts';
import { DAYS, formatWindows, quietRuns } from '../../src/tools/matches/quiet-windows.ts';
import { formatActivity } from '../../src/tools/matches/report.ts';
import { exportRows, runSql } from '../../src/tools/matches/sql.ts';
import { frag, match, minute, putMatch } from '../support/records.ts';
import { archiveOf } from './support.ts';

const at = (x, y, z) => ({ enemyLocation: { x, y, z } });

function league(options = {}) {
  const made = archiveOf(options);
  const first = [
    frag('Ann', 'Bob', { roundNumber: 1, shooterId: 'u-1', enemyId: 'u-2', ...at(-10, 1, -5) }),
    frag('Ann', 'Bob', { roundNumber: 1, shooterId: 'u-1', enemyId: 'u-9', ...at(-10, 1, -5) }),
    frag('Bob', 'Ann', { roundNumber: 2, shooterId: 'u-2', enemyId: 'u-1', ...at(10, 1, 5) }),
    frag('Ann', 'bot X', { roundNumber: 2, shooterId: 'u-1', ...at(0, 0, 0) }),
    frag('bot X', 'Bob', { roundNumber: 2, enemyId: 'u-2' }),
    frag('Bob', 'Bob', { roundNumber: 2, shooterId: 'u-2', enemyId: 'u-2' }),
    frag(null, 'Ann', { roundNumber: 2, enemyId: 'u-1' }),
  ];
  const scores = [{ name: 'Idle', isBot: false, score: 0 }];
  putMatch(made.dir, match(minute(0), first, { team0Score: 2, team1Score: 1, scores }), 'One');
  const renamed = [frag('Annie', 'Cy', { shooterId: 'u-1' })];
  putMatch(made.dir, match(minute(1), renamed, { team0Score: 0, team1Score: 5, partial: true }), 'Big\u00a0Two');
  putMatch(made.dir, match(minute(2), [frag('bot X', 'bot Y')], { arenaName: 'Pit' }), 'One');
  return made;
}

test('list filters by time, lobby, arena and player, and pages', async () => {
  const { archive } = league();
  const minutes = async (filter, page) => (await archive.list(filter, page)).map(({ time }) => Number(time[15]));
  expect(await minutes({ since: Date.parse(minute(1)) })).toEqual([2, 1]);
  expect(await minutes({ until: Date.parse(minute(1)) })).toEqual([0]);
  expect(await minutes({ lobby: 'big two' })).toEqual([1]);
  expect(await minutes({ lobby: 'One', arena: 'DUNES' })).toEqual([0]);
  expect(await minutes({ player: 'ann' })).toEqual([0]);
  expect(await minutes({ player: 'u-1' })).toEqual([1, 0]);
  expect(await minutes({}, { limit: 1, offset: 1 })).toEqual([1]);
});

test('players keeps bots, suicides and world kills apart', async () => {
  const { archive } = league();
  const rows = async (...args) => (await archive.players(...args)).map((row) => Object.values(row));
  // name, bot, matches, kills, deaths, ratio, bot kills, bot deaths, suicides, world
  expect(await rows({ lobby: 'One' })).toEqual([
    ['Ann', false, 1, 2, 1, 2, 1, 0, 0, 1],
    ['Bob', false, 1, 1, 2, 0.5, 0, 1, 1, 0],
    ['Idle', false, 1, 0, 0, 0, 0, 0, 0, 0],
  ]);
  expect(await rows({ player: 'bot x' }, { bots: true })).toEqual([['bot X', true, 2, 2, 1, 2, 1, 0, 0, 0]]);
  expect(await rows({}, { by: 'id', limit: 1 })).toEqual([['Annie', 'u-1', false, 2, 3, 1, 3, 1, 0, 0, 1]]);
  expect((await rows({}, { sort: 'deaths' }))[0][0]).toBe('Bob');
  expect(await archive.headToHead('bob')).toEqual([
    { opponent: 'Ann', bot: false, kills: 1, deaths: 2, ratio: 0.5, matches: 1 },
  ]);
  expect(await archive.headToHead('bob', {}, { bots: true })).toHaveLength(2);
});

test('an exact name wins, for a player, an arena and a lobby', async () => {
  const { dir, archive } = archiveOf();
  putMatch(dir, match(minute(0), [frag('Moss', 'Bob'), frag('Moss', 'Bob')]), 'One');
  putMatch(dir, match(minute(1), [frag('moss', 'Cy')], { arenaName: 'dunes' }), 'one');
  expect(await archive.players({ player: 'Moss' })).toMatchObject([{ name: 'Moss', kills: 2 }]);
  expect(await archive.headToHead('moss')).toMatchObject([{ opponent: 'Cy' }]);
  for (const filter of [{ player: 'moss' }, { arena: 'dunes' }, { lobby: 'one' }]) {
    expect(await archive.list(filter)).toMatchObject([{ time: minute(1) }]);
  }
  // The other filters do not make one name stand for another.
  expect(await archive.count({ player: 'moss', lobby: 'One' })).toBe(0);
  expect(await archive.count({ player: 'MOSS' })).toBe(2);
  await expect(archive.headToHead('MOSS')).rejects.toThrow('"MOSS" could be "Moss" or "moss"; give the exact name');
});

test('show gives a scoreboard and rounds', async () => {
  const { archive } = league();
  const { id } = (await archive.list()).at(-1);
  const { scoreboard, rounds } = await archive.show(id.slice(0, 6));
  expect(scoreboard.map(({ name, kills, deaths }) => [name, kills, deaths])).toEqual([
    ['Idle', 0, 0],
    ['Ann', 3, 1],
    ['bot X', 1, 1],
    ['Bob', 1, 3],
  ]);
  expect(rounds.map(({ round, kills }) => [round, kills.map(({ kind }) => kind).join()])).toEqual([
    [1, 'kill,kill'],
    [2, 'kill,kill,kill,suicide,world'],
  ]);
  expect((await archive.show('last')).arena).toBe('Pit');
  expect(await archive.show('zz')).toBeUndefined();
  await expect(archive.show('')).rejects.toThrow('give more of the id');
});

test('arenas counts only finished matches as wins, and maps known positions', async () => {
  const { archive } = league();
  expect(await archive.arenas()).toMatchObject([
    {
      arena: 'Dunes',
      matches: 2,
      kills: 8,
      team0Wins: 1,
      team1Wins: 0,
      team0Share: 1,
      medianSeconds: 70,
      hasPositions: true,
    },
    { arena: 'Pit', draws: 0, team0Share: null, hasPositions: false },
  ]);
  expect(await archive.positions('Dunes')).toMatchObject({
    depthAxis: 'z',
    total: 3,
    cells: [
      { column: 0, row: 0, kills: 2 },
      { column: 47, row: 24, kills: 1 },
    ],
  });
  expect(await archive.heatMap('Pit')).toBeUndefined();
});

test('odd numbers lose no match, and a fall out of the world does not shrink the map', async () => {
  const { dir, archive } = archiveOf();
  const kills = Array.from({ length: 200 }, (_, n) => frag('Ann', 'Bob', at(1 + (n % 20), 0, 1 + Math.floor(n / 20))));
  const odd = [
    at(1, -90_000, 50_000),
    { ...at(3.4e38, 0, -1e308), roundNumber: 1.5, shooterTeam: 1e20, killTime: 1e300 },
  ];
  putMatch(dir, match(minute(0), [...kills, ...odd.map((more) => frag('Ann', 'Bob', more))]));
  expect(await archive.arenas()).toMatchObject([{ kills: 202 }]);
  expect((await archive.activity()).matches).toBe(1);
  const { cells, total, depthAxis } = await archive.positions('Dunes');
  expect([cells.length, total, depthAxis]).toEqual([200, 201, 'z']);
});

test('an anonymous archive gives no name, id or path, and cannot be asked for one', async () => {
  const { archive, dir } = league({ anonymous: true });
  const rows = await archive.list();
  const all = [rows, await archive.players(), await archive.headToHead('Ann'), await archive.heatMap('Dunes')];
  for (const { id } of rows) all.push(await archive.show(id));
  expect(JSON.stringify(all)).toContain('"kind":"suicide"');
  expect(JSON.stringify(all)).not.toMatch(new RegExp(`Ann|Bob|Idle|bot X|u-\\d|id 2022|${dir}`));
  await expect(archive.count({ player: 'Ann' })).rejects.toThrow('cannot be filtered by player');
});

describe('activity', () => {
  test('follows summer time, and leaves out bots', async () => {
    const { dir, archive } = archiveOf();
    putMatch(dir, match('2022-01-07T19:10:00Z'));
    putMatch(dir, match('2022-07-01T18:50:00Z', [frag('Ann', 'Bob', { killTime: 900 })]));
    putMatch(dir, match('2022-07-04T03:00:00Z', [frag('bot X', 'bot Y'), frag(null, 'bot X')]));
    const { hours, timezone } = await archive.activity({}, { timezone: 'europe/berlin' });
    expect(timezone).toBe('Europe/Berlin');
    expect(hours.filter(({ matches }) => matches > 0)).toEqual([{ day: 'Fri', hour: 20, matches: 2, quiet: false }]);
    expect((await archive.activity({}, { timezone: 'Asia/Kolkata', bots: true })).hours[8].matches).toBe(1);
    await expect(archive.activity({}, { timezone: 'Berlin' })).rejects.toThrow('"Berlin" is not a time zone');
  });

  const fridays = (count, hour) =>
    Array.from({ length: count }, (_, week) => Date.UTC(2022, 0, 7 + 7 * week, hour, 50));
  const play = (times, options) => {
    const made = archiveOf(options);
    for (const time of times) putMatch(made.dir, match(formatTime(time), [frag('Ann', 'Bob', { killTime: 900 })]));
    return {
      ...made,
      activity: (filter = {}) => made.archive.activity(filter, { timezone: 'UTC', now: Date.UTC(2022, 3, 7) }),
    };
  };

  test('keeps a late match out of the quiet', async () => {
    expect(await play(fridays(14, 20)).activity()).toMatchObject({
      days: 14,
      doubt: null,
      downtime: ['Mon-Thu 00:00-24:00', 'Fri 00:00-20:00', 'Fri 22:00-24:00', 'Sat-Sun 00:00-24:00'],
    });
  });

  test('counts old play in the table, but takes no advice from it', async () => {
    const { activity } = play([...fridays(14, 20), ...fridays(20, 8).map((time) => time - 364 * 86_400_000)]);
    const { hours, downtime } = await activity();
    expect(hours[4 * 24 + 8]).toMatchObject({ matches: 20, quiet: true });
    expect(downtime).toContain('Fri 00:00-20:00');
    expect(await activity({ player: 'Ann' })).toMatchObject({ doubt: expect.stringMatching(/everyone/), downtime: [] });
  });

  test.each([
    ['two matches, years apart', [Date.UTC(2019, 0, 1), Date.UTC(2024, 5, 1)], 2, /It takes 14 days/],
    ['13 evenings', [...fridays(13, 20), ...fridays(13, 21)], 13, /It takes 14 days/],
    ['a busy season long ago', fridays(30, 20).map((time) => time - 1092 * 86_400_000), 30, /in the last 90 .* none/],
    ['20 matches at odd hours', Array.from({ length: 20 }, (_, n) => Date.UTC(2022, 1, 1, 29 * n)), 20, /scattered/],
  ])('gives no advice from %s', async (_, times, days, doubt) => {
    const result = await play(times).activity();
    expect(result).toMatchObject({ days, doubt: expect.stringMatching(doubt), downtime: [] });
    expect(result.hours.filter(({ quiet }) => quiet)).toEqual([]);
    expect(formatActivity(result, [])).not.toContain('[schedule]');
  });

  test('counts visits, for as long as they last, but not in public', async () => {
    const { dir, activity, open } = play(fridays(1, 20));
    const store = new VisitStore();
    for (const joined of fridays(14, 8)) {
      const place = { logdir: join(dir, '1/log'), keepvisits: 1e15 };
      store.save(place, { key: 1, name: 'Cy', joined, left: joined + 2 * 3_600_000 }, joined);
    }
    const result = await activity();
    expect(result).toMatchObject({ matches: 1, visits: 14, days: 14 });
    expect(result.downtime).toEqual(expect.arrayContaining(['Fri 00:00-08:00', 'Fri 11:00-20:00']));
    expect(result.hours[4 * 24 + 8]).toEqual({ day: 'Fri', hour: 8, matches: 0, visits: 14, quiet: false });
    expect(await activity({ player: 'cy', since: Date.UTC(2022, 0, 8) })).toMatchObject({ matches: 0, visits: 13 });
    expect(await activity({ arena: 'Dunes' })).toMatchObject({ matches: 1, visits: 0 });
    expect(await open({ anonymous: true }).activity()).toMatchObject({ visits: 0, days: 1 });
  });

  test('the printed windows are valid config, and cover the quiet hours and no others', () => {
    const nightly = Array.from({ length: 168 }, (_, hour) => (hour % 24 >= 23 || hour % 24 < 6 ? 1 : 100));
    expect(formatWindows(quietRuns(nightly, 2))).toEqual(['Mon-Sun 23:00-06:00']);
    expect(quietRuns(Array(168).fill(0), 2)).toEqual([]);
    const property = fc.property(fc.uniqueArray(fc.nat(167), { minLength: 1, maxLength: 40 }), (busy) => {
      const covered = [];
      const counts = Array.from({ length: 168 }, (_, hour) => Number(busy.includes(hour)));
      for (const window of formatWindows(quietRuns(counts, 0))) {
        parseWindow(window);
        const [, first, last = first, from, to] = /^(\w+)(?:-(\w+))? (\d\d):00-(\d\d):00$/.exec(window);
        for (let day = DAYS.indexOf(first); day <= DAYS.indexOf(last); day++) {
          for (let hour = +from; hour < (+to > +from ? +to : +to + 24); hour++) covered.push((day * 24 + hour) % 168);
        }
      }
      const freeFrom = (hour) => [0, 1, 2].every((step) => !counts[(hour + step + 168) % 168]);
      const quiet = [...counts.keys()].filter((hour) => [0, 1, 2].some((back) => freeFrom(hour - back)));
      expect(covered.sort((a, b) => a - b)).toEqual(quiet);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('sql', () => {
  test('sees the filtered matches, and gives plain values', async () => {
    const { archive } = league();
    const query = 'SELECT count(*), min(started_at), 1.5, list(DISTINCT kind ORDER BY kind) FROM kills';
    expect((await runSql(archive, { arena: 'Dunes' }, query)).rows).toEqual([
      [8, minute(0), 1.5, ['kill', 'suicide', 'world']],
    ]);
  });

  test('lists a skipped file whose reason cuts a character in two', async () => {
    const { archive, dir } = league();
    writeFileSync(`${dir}/odd.json`, JSON.stringify({ killData: [], team0Score: `x${'😀'.repeat(40)}` }));
    expect((await runSql(archive, {}, 'SELECT path FROM skipped')).rows).toEqual([[`${dir}/odd.json`]]);
  });

  test('explains a mistake, and reaches no file', async () => {
    const { archive, dir } = league();
    await expect(runSql(archive, {}, 'SELECT nope FROM kills')).rejects.toThrow('"nope" not found');
    await expect(runSql(archive, {}, `COPY kills TO '${dir}/x.csv'`)).rejects.toThrow('cannot reach files');
    const settings =
      "SELECT value FROM duckdb_settings() WHERE name SIMILAR TO 'auto.*_known_extensions|enable_external_access'";
    expect((await runSql(archive, {}, settings)).rows).toEqual([['false'], ['false'], ['false']]);
  });

  test('has every column in the docs', async () => {
    const { archive } = league();
    const docs = readFileSync(new URL('../../docs/matches.md', import.meta.url), 'utf8');
    const { columns } = await runSql(
      archive,
      {},
      'FROM matches POSITIONAL JOIN (SELECT * EXCLUDE (started_at, lobby, arena, seconds) FROM kills)',
    );
    expect(columns.length).toBeGreaterThan(40);
    expect(columns.filter((name) => !/_[yz]$/.test(name) && !docs.includes(`\`${name}\``))).toEqual([]);
  });

  test('exports Parquet that reads back', async () => {
    const { archive } = league();
    const { path, rows } = await exportRows(archive, {}, 'FROM kills', 'parquet');
    expect(rows).toBe(9);
    const query = `SELECT count(*) FROM (FROM read_parquet('${path.replace("'", "''")}', hive_partitioning = false) INTERSECT FROM kills)`;
    expect((await runSql(archive, {}, query)).rows).toEqual([[9]]);
  });
});

test('times on the command line', () => {
  expect(parseFilterTime('2022-09-01', 'since')).toBe(Date.UTC(2022, 8, 1));
  expect(parseFilterTime('2022-09-01', 'until')).toBe(Date.UTC(2022, 8, 2));
  expect(parseFilterTime('2022-09-01 19:05:09', 'until')).toBe(Date.UTC(2022, 8, 1, 19, 5, 9));
  expect(parseFilterTime('2022-09-01T19:00+02:00', 'since')).toBe(Date.UTC(2022, 8, 1, 17));
  expect(parseFilterTime('2d', 'since', 0)).toBe(-172_800_000);
  for (const text of ['01/02/2022', '2022-02-30', '7'])
    expect(() => parseFilterTime(text, 'since')).toThrow('not a time');
});
