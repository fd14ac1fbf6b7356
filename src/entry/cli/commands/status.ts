import { setTimeout } from 'node:timers/promises';
import type { Command } from 'commander';
import { orNothing } from '../../../base/errors.ts';
import { plural, printableJson } from '../../../base/text/terminal.ts';
import { called } from '../../../core/ring/explain.ts';
import { describeFault, inspectRing } from '../../../io/control/links.ts';
import { findHost, type Host } from '../../../run/host/find.ts';
import { allLobbies, findRing, labelOf } from '../../../run/host/lobbies.ts';
import { askWhereInDoubt } from '../../../run/status/ask.ts';
import { cannotRunLines, formatRings } from '../../../run/status/format.ts';
import { type HostStatus, publishedStatus, readHostStatus } from '../../../run/status/host.ts';
import { readLobbyStatus } from '../../../run/status/read.ts';
import { describeRoom } from '../../../run/status/room.ts';
import { watchHost } from '../../../run/status/watch.ts';
import { warn } from '../host.ts';
import { configOption, examples } from '../options.ts';

interface Options {
  config: string;
  json?: true;
  watch?: true;
}

/** A killed supervisor changes no file, and ages and CPU times move by themselves. */
const REFRESH = 5000;
const MOVING = ['time', 'cpu', 'memory', 'room', 'free'];
const CLEAR_SCREEN = '\x1b[H\x1b[2J';

export function configure(command: Command): void {
  examples(command, 'lobbyring status --watch', 'lobbyring status arena')
    .argument('[game...]', 'the games to show (default: all)')
    .option('--json', 'print one object; with --watch, one a line')
    .option('-w, --watch', 'go on showing changes')
    .addOption(configOption())
    .addHelpText(
      'after',
      '\nWhere a game has several lobbies, a * marks the one that runs when no other does,\nand WATCHES is the lobby that has to fill before this one starts.\nA narrow terminal gets fewer columns; "lobbyring status | cat" has them all.',
    )
    .action(async (names: string[], options: Options) => {
      const host = narrowed(findHost(options.config), names);
      for (const warning of host.warnings) warn(warning);
      if (options.watch) await watch(host, names, options);
      else console.log(render(host, await statusOf(host), options, names.length === 0));
    });
}

async function statusOf(host: Host): Promise<HostStatus> {
  const told = await askWhereInDoubt(host.rings.flatMap(({ lobbies }) => lobbies));
  return readHostStatus(host, Date.now(), told);
}

function linkFaults(host: Host, status: HostStatus): string[] {
  const faults = host.rings
    .filter((_, index) => status.rings[index]?.topology.length)
    .flatMap((ring) => inspectRing(ring).faults.map((fault) => describeFault(fault, (id) => labelOf(host, ring, id))));
  return faults.length > 0 ? [...faults, '"lobbyring doctor --fix" mends that, and so does a running lobbyring.'] : [];
}

/** With only the rings that are named, if any are. */
function narrowed(host: Host, names: readonly string[]): Host {
  if (names.length === 0) return host;
  // A shell completes a ring's directory with a slash. A lobby is shown with the rest of its ring.
  const wanted = names.map((name) => name.replace(/\/\d*$/, ''));
  const isWanted = ({ name }: { name: string }): boolean => wanted.includes(name);
  const [broken, leaving] = [host.broken.filter(isWanted), (host.leaving ?? []).filter(isWanted)];
  const others = [...broken, ...leaving].map(({ name }) => name);
  for (const name of wanted) if (!others.includes(name)) findRing(host, name);
  return { ...host, rings: host.rings.filter(isWanted), broken, leaving };
}

function render(host: Host, status: HostStatus, { json, watch }: Options, whole: boolean): string {
  if (json) return printableJson(publishedStatus(host, status), watch ? 0 : 2);
  const broken = status.rings.flatMap(({ name, fault }) => (fault === undefined ? [] : cannotRunLines(name, fault)));
  const leaving = allLobbies(host, host.leaving ?? []).flatMap(({ label, lobby }) => {
    const { pid, players } = readLobbyStatus(lobby);
    return pid === null
      ? []
      : `${called(label)}: removed from the config; it stops once it is empty, and has ${plural(players, 'player')}`;
  });
  // Of some rings only, the sum would mislead.
  const room =
    whole && status.rings.some(({ lobbies }) => lobbies.some(({ supervised }) => supervised))
      ? [describeRoom(status.rings)]
      : [];
  return formatRings(
    status.rings.map((ring) => ({ status: ring, label: (id) => labelOf(host, ring, id) })),
    [...linkFaults(host, status), ...broken, ...leaving, ...room, ...nextStep(host, status)],
  );
}

function nextStep({ runner, leaving = [] }: Host, { rings }: HostStatus): string[] {
  if (rings.length + leaving.length === 0) return ['This host has no games; add one with "lobbyring add GAME".'];
  if (runner?.kind === 'up' && runner.note.ending) {
    return ['"lobbyring up" is ending: no game starts, and each stops once it is empty.'];
  }
  const lobbies = rings.flatMap((ring) => ring.lobbies);
  if (lobbies.some(({ supervised }) => supervised)) return [];
  if (!runner && lobbies.some(({ state }) => state === 'detached')) {
    return ['Games are running without lobbyring; "lobbyring up" takes them over.'];
  }
  const idle = 'lobbyring is not running';
  if (!runner) return [`${idle}; start it with "lobbyring up".`];
  // With a unit for each lobby, no supervisor runs while no game does.
  return runner.kind === 'systemd' && runner.manifest.service ? [`${idle}; "sudo lobbyring doctor" says why.`] : [];
}

/** Ends only with a fault. */
async function watch(first: Host, names: readonly string[], options: Options): Promise<never> {
  const redraws = process.stdout.isTTY && !options.json;
  let host = first;
  let shown = '';
  const show = async (): Promise<void> => {
    const status = await statusOf(host);
    const gist = JSON.stringify(status, (key, value: unknown) => (MOVING.includes(key) ? null : value));
    if (redraws) console.log(CLEAR_SCREEN + render(host, status, options, names.length === 0));
    else if (gist !== shown)
      console.log(render(host, status, options, names.length === 0) + (options.json ? '' : '\n'));
    shown = gist;
  };
  process.stdout.on('error', () => process.exit());
  for (;;) {
    const failed = new AbortController();
    const refresh = (): void => void show().catch((error: unknown) => failed.abort(error));
    const watcher = watchHost(host, refresh);
    refresh();
    await setTimeout(REFRESH, undefined, { signal: failed.signal }).catch(() => {});
    watcher.close();
    failed.signal.throwIfAborted();
    // A reload may have brought other lobbies.
    host = orNothing(() => narrowed(findHost(first.file), names)) ?? host;
  }
}
