// qgames.log is from github.com/chfranca/quake-analytics, and csgo-example.log from github.com/janstuemmel/csgo-log.
// They are read where they lie.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run, scratch } from '../support/harness.ts';

const LOG = join(process.env.LOBBYRING_PUBLIC_LOGS, 'qgames.log');

/** Counts from the words of the kill lines alone, with no profile, slot or record. */
function countByName() {
  const players = {};
  const player = (name) => (players[name] ??= { kills: 0, deaths: 0, suicides: 0, worldDeaths: 0 });
  for (const [, shooter, victim] of readFileSync(LOG, 'utf8').matchAll(/ Kill: [\d ]+: (.+) killed (.+) by MOD_/g)) {
    if (shooter === '<world>') player(victim).worldDeaths++;
    else if (shooter === victim) player(victim).suicides++;
    else {
      player(shooter).kills++;
      player(victim).deaths++;
    }
  }
  return players;
}

test('a Quake 3 log that is replayed as it grows gives each match once, in order', async () => {
  const [dir, env] = [scratch(), { XDG_CACHE_HOME: scratch() }];
  const lines = readFileSync(LOG, 'utf8').split(/^/m);
  for (const end of [1500, 3000, 5200, lines.length]) {
    await run(['replay', '-', '--game', 'quake3', '--logdir', dir, '--json'], { input: lines.slice(0, end).join('') });
  }
  const { stdout } = await run(['matches', 'list', '--json', '--dir', dir], { env });
  expect(
    JSON.parse(stdout)
      .map(({ kills }) => kills)
      .reverse(),
  ).toEqual([11, 4, 105, 14, 29, 130, 89, 67, 60, 20, 160, 6, 122, 3, 13, 7, 95, 3, 131]);
});

test("a CS:GO match's winners lead by 86 kills to 18, five a side", async () => {
  const [dir, env] = [scratch(), { XDG_CACHE_HOME: scratch() }];
  await run(['replay', join(LOG, '../csgo-example.log'), '--game', 'source', '--logdir', dir, '--json']);
  const [match] = JSON.parse((await run(['matches', 'show', '--json', '--dir', dir], { env })).stdout);
  const teams = match.rounds.flatMap(({ kills }) => kills.map(({ shooter }) => shooter.team));
  expect([0, 1].map((team) => teams.filter((each) => each === team).length)).toEqual([86, 18]);
  expect(match.scoreboard.map(({ team }) => team).join('')).toBe('0000011111');
  expect(match.rounds.filter(({ swapped }) => swapped)).toMatchObject([{ round: 16, sides: ['CT', 'TERRORIST'] }]);
});

test('a replayed Quake 3 log gives 1,069 kills in SQL, and the leaderboard of a plain count', async () => {
  const [dir, env] = [scratch(), { XDG_CACHE_HOME: scratch() }];
  expect((await run(['replay', LOG, '--game', 'quake3', '--logdir', dir])).code).toBe(0);
  const matches = async (...args) =>
    JSON.parse((await run(['matches', ...args, '--json', '--dir', dir], { env })).stdout);
  expect(await matches('sql', 'SELECT count(*) AS kills, count(DISTINCT match_id) AS matches FROM kills')).toEqual([
    { kills: 1069, matches: 19 },
  ]);
  const board = (await matches('players'))
    .map(({ name, kills, deaths, suicides, worldDeaths }) => [name, { kills, deaths, suicides, worldDeaths }])
    .filter(([, counts]) => Object.values(counts).some(Boolean));
  expect(Object.fromEntries(board)).toEqual(countByName());
  expect(board[0][0]).toBe('Isgalamido');
});
