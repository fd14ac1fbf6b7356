// qgames.log is from github.com/chfranca/quake-analytics, and is read where it lies.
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
