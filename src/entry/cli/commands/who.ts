import type { Command } from 'commander';
import { UserError } from '../../../base/errors.ts';
import { formatDuration, SECOND } from '../../../base/text/duration.ts';
import { columnsFor } from '../../../base/text/table.ts';
import { printableJson } from '../../../base/text/terminal.ts';
import { formatTime, localTime } from '../../../base/text/time.ts';
import { called } from '../../../core/ring/explain.ts';
import { allLobbies, type HostLobby, selectLobbies } from '../../../run/host/lobbies.ts';
import { askWhereInDoubt } from '../../../run/status/ask.ts';
import { headingFor } from '../../../run/status/format.ts';
import type { Told } from '../../../run/status/read.ts';
import { readLobbyStatus } from '../../../run/status/read.ts';
import { type Stay, staysIn } from '../../../run/status/stays.ts';
import type { MemberConfig } from '../../../setup/config/lobby.ts';
import { readHost, warn } from '../host.ts';
import { LOBBIES_HELP } from '../lobbies.ts';
import { argument, configOption, examples } from '../options.ts';
import { write } from '../print.ts';
import { parsePastTime } from '../when.ts';

const LINES_A_WRITE = 1000;
const NO_NAME = '(no name)';

type Places = ReadonlyMap<MemberConfig, HostLobby>;

export function configure(command: Command): void {
  examples(command, 'lobbyring who', 'lobbyring who --since 19:00', 'lobbyring who arena --since 7d --json')
    .argument('[game...]', `${LOBBIES_HELP} (default: all)`)
    .option('--since <time>', 'who has been on since: 2h, 7d, 19:00, yesterday or a date', argument(parsePastTime))
    .option('--json', 'print JSON')
    .addOption(configOption())
    .action(async (names: string[], { config, since, json }: { config: string; since?: number; json?: true }) => {
      const host = readHost(config);
      const lobbies = names.length > 0 ? selectLobbies(host, names, false, 'list') : allLobbies(host);
      const told = await askWhereInDoubt(lobbies.map(({ lobby }) => lobby));
      const now = Date.now();
      const places = new Map(lobbies.map((each) => [each.lobby, each]));
      const stays = lobbies.flatMap((each) => staysAt(each, since, now, told));
      if (since !== undefined) stays.sort((a, b) => a.noted - b.noted);
      if (json) await print(asJson(stays, places, host.lone));
      else if (stays.length > 0) await print(asTable(stays, places, since !== undefined, now));
      else console.log(since === undefined ? 'nobody is on' : `nobody has been on since ${localTime(since, now)}`);
    });
}

function staysAt({ label, lobby }: HostLobby, since: number | undefined, now: number, told: Told): Stay[] {
  const status = readLobbyStatus(lobby, now, told.get(lobby.statdir));
  const { state, occupied, pid } = status;
  if (occupied && pid === null)
    throw new UserError(`${called(label)} runs, but could not write who is on; try with sudo`);
  if (state === 'detached') warn(`lobbyring is not running ${called(label)}, so this is who was on when it last did`);
  if (since !== undefined && lobby.keepvisits === 0) warn(`${called(label)} keeps no visits, as keepvisits is 0`);
  return staysIn(lobby, status, since, now);
}

/** A busy host's visits are too many to put in one string, or to keep waiting for a slow reader. */
async function print(lines: Iterable<string>): Promise<void> {
  const batch: string[] = [];
  const flush = (): Promise<void> => write(`${batch.splice(0).join('\n')}\n`);
  for (const line of lines) if (batch.push(line) === LINES_A_WRITE) await flush();
  if (batch.length > 0) await flush();
}

/** An array with a visit on each line. */
function* asJson(stays: readonly Stay[], places: Places, lone: boolean): Generator<string> {
  const time = (ms: number | null): string | null => (ms === null ? null : formatTime(ms));
  yield '[';
  for (const stay of stays) {
    const entry = printableJson({
      ring: lone ? undefined : places.get(stay.lobby)?.ring.name,
      lobby: stay.lobby.ring.id,
      name: stay.name,
      joined: time(stay.joined),
      left: time(stay.left),
    });
    yield `  ${entry}${stay === stays.at(-1) ? '' : ','}`;
  }
  yield ']';
}

function* asTable(stays: readonly Stay[], places: Places, past: boolean, now: number): Generator<string> {
  const labelOf = ({ lobby }: Stay): string => places.get(lobby)?.label ?? '';
  const [labels, names] = [new Set<string>(), new Set<string>()];
  let [firstJoined, firstLeft] = [now, now];
  for (const stay of stays) {
    labels.add(labelOf(stay));
    names.add(stay.name ?? NO_NAME);
    firstJoined = Math.min(firstJoined, stay.joined ?? now);
    firstLeft = Math.min(firstLeft, stay.left ?? now);
  }
  const heading = [headingFor([...labels]), 'NAME', 'JOINED', ...(past ? ['LEFT'] : []), 'FOR'];
  const line = columnsFor([
    heading,
    ...[...labels].map((label) => [label]),
    ...[...names].map((name) => ['', name]),
    ['', '', localTime(firstJoined, now), localTime(firstLeft, now)],
  ]);
  yield line(heading, 0);
  for (const stay of stays) {
    const { name, joined, left, on } = stay;
    const end = on ? now : left;
    const cells = [labelOf(stay), name ?? NO_NAME];
    cells.push(joined === null ? (name === null ? '-' : 'not seen') : localTime(joined, now));
    if (past) cells.push(left === null ? (on ? 'still on' : 'not seen') : localTime(left, now));
    cells.push(joined === null || end === null ? '-' : formatDuration(Math.round((end - joined) / SECOND) * SECOND));
    yield line(cells, 1);
  }
}
