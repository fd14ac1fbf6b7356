// These logs are other people's, and are read where they lie:
// qgames.log is from github.com/chfranca/quake-analytics, with the kills that github.com/abacha/quake_log_parser gives.
// csgo-example.log is from github.com/janstuemmel/csgo-log.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { run, scratch } from '../support/harness.ts';

const PUBLIC = process.env.LOBBYRING_PUBLIC_LOGS;

async function replay(file, game, logdir) {
  const args = ['replay', join(PUBLIC, file), '--game', game, '--json', '--logdir', logdir];
  const { code, stdout, stderr } = await run(args, { env: { TZ: 'UTC' } });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return JSON.parse(stdout);
}

test('a Quake 3 games.log gives its 21 matches, and writes each with kills once', async () => {
  const logdir = scratch();
  const { matches, written, drift } = await replay('qgames.log', 'quake3', logdir);
  expect(matches.map(({ kills }) => kills)).toEqual([
    0, 11, 4, 105, 14, 29, 130, 89, 67, 60, 20, 160, 6, 122, 3, 0, 13, 7, 95, 3, 131,
  ]);
  expect({ written, drift }).toEqual({ written: 19, drift: [] });
  expect((await replay('qgames.log', 'quake3', logdir)).written).toBe(0);
  expect(readdirSync(logdir)).toHaveLength(38);
});

test('a CS:GO log gives one played match, without its warm-up', async () => {
  const logdir = scratch();
  const { matches, humans, bots } = await replay('csgo-example.log', 'source', logdir);
  expect(matches).toMatchObject([{ arena: 'de_cache', kills: 104, team0Score: 16, team1Score: 1 }, { kills: 0 }]);
  expect({ humans, bots }).toEqual({ humans: 0, bots: 0 });
  const name = '2018-11-12T19_58_16Z-match.json.gz';
  expect(readdirSync(logdir)).toEqual([name.replace('match', 'clean'), name]);
  const { killData } = JSON.parse(gunzipSync(readFileSync(join(logdir, name))));
  expect(new Set(killData.filter((kill) => !kill.shooterIsBot).map((kill) => kill.shooterName))).toEqual(
    new Set(['Player']),
  );
});
