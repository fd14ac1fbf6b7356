// The memory of one `up` over 5 rings of 3 running lobbies, against one such ring. Build first.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { watchIdle } from './supervisor/idle.mjs';
import { LOBBYRING, launch, READY, scratch, until } from './supervisor/rig.mjs';

const LOBBIES = 3;
const MOST_MORE = 10;
const RING = `game = "snapshot-vr"
command = ${JSON.stringify(['/bin/sh', '-c', `${READY}; exec sleep 3600`])}
workdir = "{dir}"
lobbies = ${LOBBIES}
`;

/** One ring is run by itself, as it would be with no host. */
async function idleRings(count) {
  const dir = scratch();
  const names = count === 1 ? ['.'] : Array.from({ length: count }, (_, index) => `ring-${index + 1}`);
  const homes = names.flatMap((name) =>
    Array.from({ length: LOBBIES }, (_, n) => join(dir, name, 'state', String(n + 1))),
  );
  for (const home of homes) {
    mkdirSync(join(home, 'spec'), { recursive: true });
    writeFileSync(join(home, 'spec/forceup'), '\n');
  }
  if (count > 1) writeFileSync(join(dir, 'lobbyring.toml'), `rings = ${JSON.stringify(names)}\n`);
  for (const name of names) writeFileSync(join(dir, name, 'lobbyring.toml'), RING);
  const supervisor = launch([...LOBBYRING, 'up'], dir);
  await until(() => homes.every((home) => existsSync(join(home, 'stat/idle'))), 50);
  return supervisor;
}

const [one, five] = await watchIdle([await idleRings(1), await idleRings(5)], { settle: 130_000, span: 1000 });
for (const [name, { rss, pss }] of Object.entries({ '1 ring': one, '5 rings': five })) {
  console.log(`${name} of ${LOBBIES}: RSS ${rss.toFixed(1)} MB, PSS ${pss.toFixed(1)} MB`);
}
const more = five.rss - one.rss;
console.log(`5 rings take ${more.toFixed(1)} MB more; the target is at most ${MOST_MORE}`);
if (more > MOST_MORE) process.exitCode = 1;
