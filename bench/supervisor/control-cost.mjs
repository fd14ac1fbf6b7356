import { readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cpuMs, percentile, READY, ring, scratch, statusOf, until } from './rig.mjs';

/** The CPU that a process has used by the time that it has all but stopped using any. */
async function whenQuiet(pid) {
  for (let before = -1; ; await sleep(150)) {
    const now = cpuMs(pid);
    if (now - before < 0.2) return now;
    before = now;
  }
}

/** The median CPU of `up` for a control, in a ring in which one lobby runs. */
export async function controlCosts(lobbies, count) {
  const dir = scratch();
  const supervisor = ring(dir, lobbies, `${READY}; exec sleep 3600`);
  const spec = (id, name) => join(dir, 'state', String(id), 'spec', name);
  const isIdle = (unless) => statusOf(dir).state === 'idle' && statusOf(dir).pid !== unless;
  await until(isIdle);

  async function median(control) {
    const samples = [];
    for (let before = await whenQuiet(supervisor.pid); samples.length < count; before += samples.at(-1)) {
      await control(samples.length);
      samples.push((await whenQuiet(supervisor.pid)) - before);
    }
    return percentile(samples, 0.5);
  }

  const costs = {
    'a `restart` of the running lobby': await median(async () => {
      const { pid } = statusOf(dir);
      writeFileSync(spec(1, 'restart'), '\n');
      await until(() => isIdle(pid));
    }),
    'a `down` of a stopped lobby, or its withdrawal': await median(async (turn) => {
      if (turn % 2 === 0) writeFileSync(spec(10, 'down'), '\n');
      else rmSync(spec(10, 'down'));
      await until(() => readlinkSync(spec(11, 'peer')).includes(turn % 2 === 0 ? '/9/' : '/10/'));
    }),
  };
  await supervisor.stop();
  return costs;
}
