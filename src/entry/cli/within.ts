import { Option } from 'commander';
import { parseDuration } from '../../base/text/duration.ts';
import { whyNoCommands } from '../../run/chores/console.ts';
import type { HostLobby } from '../../run/host/lobbies.ts';
import { warn } from './host.ts';
import { argument } from './options.ts';

export function withinOption(): Option {
  const help = 'wait for the players no longer than this, such as 10m, and warn them';
  return new Option('--within <duration>', help).argParser(argument(parseDuration));
}

/** For an order with a limit. */
export function warnIfSilent(lobbies: readonly HostLobby[]): void {
  const reasons = lobbies.map(({ lobby }) =>
    lobby.game.say === undefined ? `lobbyring has no way to speak in ${lobby.game.title}` : whyNoCommands(lobby),
  );
  for (const reason of new Set(reasons)) if (reason) warn(`the players will not be warned: ${reason}`);
}
