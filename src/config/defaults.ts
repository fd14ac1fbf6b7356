import type { Game } from '../games/game.ts';
import { HOUR, MINUTE } from '../text/duration.ts';
import type { LobbyConfig } from './lobby.ts';

export function lobbyDefaults(game: Game): LobbyConfig {
  return {
    game,
    session: '',
    password: '',
    exe: [],
    flagdir: '',
    specdir: '',
    statdir: '',
    logdir: '',
    pidfile: [],
    listen: [],
    maxfails: 3,
    minuptime: 5 * MINUTE,
    admintimeout: undefined,
    timeout: 15 * HOUR,
    readytimeout: undefined,
    debug: false,
    capacity: game.capacity,
    cwd: process.cwd(),
    env: {},
    draintimeout: 30 * MINUTE,
    prepare: [],
    preparetimeout: 15 * MINUTE,
    idlecpu: undefined,
    logsize: 32 * 1024 ** 2,
    logcap: 256 * 1024 ** 2,
  };
}
