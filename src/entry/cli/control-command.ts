import { type Command, Option } from 'commander';
import { UserError } from '../../base/errors.ts';
import { formatDuration } from '../../base/text/duration.ts';
import { plural } from '../../base/text/terminal.ts';
import { formatTime } from '../../base/text/time.ts';
import type { Verb } from '../../core/lobby/precedence.ts';
import { endCutShort } from '../../core/ring/explain.ts';
import { holdOn } from '../../io/control/hold.ts';
import { startVerdict } from '../../io/control/read.ts';
import { awaitOrder, giveOrder } from '../../run/chores/orders.ts';
import { beginAnew } from '../../run/chores/restore.ts';
import { ORDER_DONE, spokenOrders } from '../../run/chores/sentences.ts';
import { type HostLobby, selectLobbies } from '../../run/host/lobbies.ts';
import { askLobbyStatus } from '../../run/status/ask.ts';
import { readLobbyStatus } from '../../run/status/read.ts';
import { STATES } from '../../run/status/states.ts';
import type { LobbyStatus } from '../../run/status/types.ts';
import { openHost } from './host.ts';
import { about, inEach, LOBBIES_HELP } from './lobbies.ts';
import { argument, configOption } from './options.ts';
import { parseComingTime } from './when.ts';
import { warnIfSilent, withinOption } from './within.ts';

interface Options {
  config: string;
  all?: true;
  /** Commander stores an empty string for `--at now`. */
  at?: number | '';
  within?: number;
  force?: true;
  wait?: true;
  auto?: true;
  newWorld?: true;
}

const UNHEARD = 'lobbyring is not running, so this waits for "lobbyring up"';

/** The arguments and action that `start`, `stop`, `restart` and `down` share. */
export function controlCommand(command: Command, verb: Exclude<Verb, 'auto'>, forceHelp?: string): Command {
  const atHelp = 'not before then: 04:00 (the next one, local time), +90m, or a date and time';
  command
    .argument('[game...]', LOBBIES_HELP)
    .option('--all', verb === 'restart' ? 'every running game' : 'every game')
    .addOption(new Option('--at <time>', atHelp).argParser(argument((text) => parseComingTime(text) ?? '')));
  if (verb !== 'start')
    command.addOption(withinOption()).option('--wait', 'return when it is done, and fail if it is not');
  if (forceHelp) command.option('--force', forceHelp);
  return command.addOption(configOption()).action(async (names: string[], options: Options) => {
    const host = openHost(options.config);
    // A restart would start a stopped lobby, which only one that is named by itself is meant to get.
    const isNamed = ({ ring, lobby }: HostLobby): boolean =>
      !options.all &&
      (ring.lobbies.length === 1 ||
        [`${lobby.ring.id}`, `${ring.name}/${lobby.ring.id}`].some((name) => names.includes(name)));
    const chosen = selectLobbies(host, names, options.all ?? false, verb).filter(
      (each) =>
        verb !== 'restart' || isNamed(each) || options.newWorld || STATES[readLobbyStatus(each.lobby).state].active,
    );
    if (chosen.length === 0) console.log('nothing is running, so there is nothing to restart');
    if (options.within) warnIfSilent(chosen);
    await inEach(host, chosen, async (target, each) => {
      const { force, within, wait, auto } = options;
      const order = {
        verb: auto ? 'auto' : verb,
        at: Math.floor(Math.max(options.at || 0, Date.now())),
        force,
        within,
      } as const;
      if (options.newWorld) beginAnew(target);
      const { before, replaced } = await giveOrder(target, order);
      const unheard = !host.runner && !before.supervised && (before.state === 'detached' || verb.endsWith('start'));
      const starts = verb.endsWith('start') && before.supervised && !STATES[before.state].active;
      const after = starts ? await askLobbyStatus(each.lobby) : undefined;
      const sentences = [
        describe(each, order.verb, before, options),
        ...(after?.state === 'waiting' ? after.waits.slice(0, 1) : []),
        ...spokenOrders(replaced).map((name) => `this replaces the ${name}`),
      ];
      if (!wait || verb === 'start') return unheard && !auto ? [...sentences, UNHEARD] : sentences;
      for (const sentence of sentences) console.log(about(each, sentence));
      if (unheard) throw new UserError(UNHEARD);
      await awaitOrder(target, verb, order.at);
      return [ORDER_DONE[verb]];
    });
  });
}

const backToNormal = (label: string): string => `"lobbyring start ${label} --auto" lets it run as needed`;

function describe(
  { lobby, label }: HostLobby,
  verb: Verb,
  status: LobbyStatus,
  { at, force, within }: Options,
): string {
  if (verb === 'auto') return 'runs when it is needed';
  const order = `${force ? 'forced ' : ''}${verb}`;
  const limit = within === undefined ? '' : `, at most ${formatDuration(within)}`;
  if (at) return `${order} set for ${formatTime(at)}${limit && `; it then waits for players${limit}`}`;
  const asked = `${order} asked for`;
  if (verb === 'start') {
    const hold = holdOn(lobby.specdir, []);
    if (hold?.cutShort) return `${asked}, but it ${status.waits[0]}; ${endCutShort(label)}`;
    const when = hold ? `after its ${hold.why} ` : '';
    return `${asked}; ${when}it stays on until ${backToNormal(label)}`;
  }
  if (!STATES[status.state].active) {
    if (verb === 'down') return `out of service until ${backToNormal(label)}`;
    if (verb === 'stop') return `${asked}; it is not running`;
    const verdict = startVerdict(lobby, Date.now());
    if (verdict.start) return `${asked}; it is not running, and will start`;
    if (verdict.refusal === 'down') return `${asked}, but it is ${status.waits[0]} until ${backToNormal(label)}`;
    if (verdict.refusal === 'held') return `${asked}, but for now: ${status.waits[0]}`;
    return `${asked}, but it stays off while another lobby has free seats`;
  }
  const waitsFor = within === 0 ? undefined : obstacle(verb, status, force ?? false);
  if (waitsFor) return `${asked}; it waits for ${waitsFor}${limit}`;
  const lingers = verb === 'stop' && !force && within === undefined && lobby.minuptime > 0;
  const sooner = `"lobbyring down ${label}" does not wait for that`;
  return lingers
    ? `${asked}; it stops once it has been empty for ${formatDuration(lobby.minuptime)}; ${sooner}`
    : asked;
}

function obstacle(verb: Verb, { players, state, occupied }: LobbyStatus, force: boolean): string | undefined {
  if (force) return verb !== 'down' && state === 'match' ? 'the match to end' : undefined;
  if (players > 0) return `${plural(players, 'player')} to leave`;
  return occupied ? 'a sure sign that nobody is on' : undefined;
}
