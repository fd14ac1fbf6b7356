import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cpuSeconds, lobby, memory, READY, scratch, until } from './rig.mjs';

const BYTES_A_MATCH = 100_000;
const KILLS = 60;

/** A Snapshot VR log of 100 kB a match: 60 kills, each printed once alone and once in the final state, and engine chatter. */
export function writeLog(matches) {
  const path = join(scratch(), 'input.log');
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  const point = () =>
    Object.fromEntries(['x', 'y', 'z'].map((axis) => [axis, Number((random() * 40 - 20).toFixed(6))]));
  const side = (role, n) => ({
    [`${role}Id`]: `u-${1000 + n}`,
    [`${role}Name`]: `Player ${n}`,
    [`${role}Team`]: n % 2,
    [`${role}IsBot`]: false,
  });
  const places = ['shooterLocation', 'shotOrigin', 'impactLocation', 'impactLocationLocal', 'enemyLocation'];
  const kill = (_, n) => ({
    ...side('shooter', Math.floor(random() * 10)),
    ...side('enemy', Math.floor(random() * 10)),
    ...Object.fromEntries(places.map((place) => [place, point()])),
    impactCollider: 'Head',
    roundNumber: 1 + Math.floor(n / 6),
    roundStartTime: 110.3,
    killTime: 120 + n * 3.7,
  });
  for (let match = 0; match < matches; match++) {
    const time = new Date(Date.UTC(2024, 0, 1, 0, match * 10))
      .toLocaleString('en-US', { timeZone: 'UTC' })
      .replace(',', '');
    const state = (killData) => ({
      matchId: `lobby${time}`,
      arenaName: 'Dunes',
      team0Score: 5,
      team1Score: 3,
      matchStartTime: 100.1,
      gameMode: 0,
      version: '1.2.3',
      killData,
    });
    const kills = Array.from({ length: KILLS }, kill);
    let text = `${[state([]), ...kills, state(kills)].map((object) => JSON.stringify(object)).join('\n')}\nUpload complete\n`;
    while (text.length < BYTES_A_MATCH) {
      text += `-- BOLT -- entity ${Math.floor(random() * 9000)} moved to ${random().toFixed(5)} at frame ${Math.floor(random() * 1e6)}\n`;
    }
    appendFileSync(path, text);
  }
  return { path, matches, megabytes: statSync(path).size / 1e6 };
}

export function gzipSeconds({ path }) {
  const times = execFileSync('bash', ['-c', 'TIMEFORMAT="%U %S"; { time gzip -6 <"$0" >/dev/null; } 2>&1', path]);
  return String(times)
    .split(' ')
    .map(Number)
    .reduce((sum, time) => sum + time);
}

/** Feeds a log through a supervisor as fast as it will take it, and reads its cost when it has gone quiet. */
export async function flood(command, { path }) {
  const dir = scratch();
  const script = `${READY}; echo '-- BOLT -- Registered player: 1001'; cat '${path}'; : >done; until [ -e end ]; do sleep 0.1; done`;
  const supervisor = lobby(command, dir, script);
  await until(() => existsSync(join(dir, 'done')), 100);
  const count = () => readdirSync(join(dir, 'log')).filter((name) => name.endsWith('-match.json.gz')).length;
  for (let seen; seen !== count(); await sleep(1500)) seen = count();
  const result = { cpu: cpuSeconds(supervisor.pid), peak: memory(supervisor.pid, 'VmHWM'), written: count() };
  writeFileSync(join(dir, 'end'), '');
  await supervisor.exit;
  rmSync(dir, { recursive: true });
  return result;
}
