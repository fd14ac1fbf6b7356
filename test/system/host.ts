import { setTimeout } from 'node:timers/promises';
import { onTestFailed } from 'vitest';
import { until } from '../support/harness.ts';

/** A stand-in game that prints what is written to its lobby's `feed`. Files there make it crash, or spin. */
export const PUPPET = `
[ ! -e "$1/crash" ] || exit 3
[ -p "$1/feed" ] || mkfifo "$1/feed"
[ ! -e "$1/spin" ] || sh -c 'while :; do :; done' &
echo Finished populating pool
exec cat <>"$1/feed"
`;

/** Slowly, since each look takes time from the emulated guest that it waits for. */
export const eventually = (check) => until(() => setTimeout(300).then(check), 180_000);

/** A ring of puppets with two seats each, whose config and state are in `dir` in the guest. */
export function ringIn(guest, dir) {
  const state = `${dir}/state`;
  const ring = {
    state,
    configure: (lobbies, more = '') =>
      guest.put(
        `${dir}/lobbyring.toml`,
        `game = "snapshot-vr"\ncommand = ["sh", "/etc/puppet", "{dir}"]\nlobbies = ${lobbies}\ncapacity = 2\n${more}`,
      ),
    command: (args) => guest.sh(`cd ${dir}; lobbyring ${args}`),
    attempt: (args) => guest.run(`cd ${dir}; lobbyring ${args}`),
    say: (id, ...lines) =>
      guest.sh(`printf '%s\\n' ${lines.map((line) => `'${line}'`).join(' ')} 1<>${state}/${id}/feed`),
    /** What each running lobby says of itself, by number. */
    async running() {
      const texts = await guest.read(...[1, 2, 3].map((id) => `${state}/${id}/stat/status`));
      return Object.fromEntries(texts.flatMap((text, index) => (text ? [[index + 1, JSON.parse(text)]] : [])));
    },
    /** Waits until exactly these lobbies run, in these states, and gives their reports. */
    settles: (states) =>
      eventually(async () => {
        const running = await ring.running();
        const found = Object.entries(running).map(([id, { state }]) => [id, state]);
        if (JSON.stringify(found) !== JSON.stringify(Object.entries(states))) throw new Error(JSON.stringify(found));
        return running;
      }),
  };
  return ring;
}

export function showJournalOnFailure(guest) {
  onTestFailed(async () => console.error((await guest.run('journalctl -n 120 -o short-monotonic')).stdout));
}
