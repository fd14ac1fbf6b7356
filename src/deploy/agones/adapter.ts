import * as v from 'valibot';
import type { LobbyConfig } from '../../config/lobby.ts';
import { check, duration } from '../../config/toml.ts';
import type { LobbyReport } from '../../status/types.ts';
import { printable } from '../../text/terminal.ts';
import { Lifecycle } from './lifecycle.ts';
import { Sidecar } from './sidecar.ts';

const NOT_A_PORT = 'should be the port of the Agones sidecar; Agones sets it in each GameServer pod';

const environment = v.object({
  AGONES_SDK_HTTP_PORT: v.pipe(
    v.optional(v.string(), ''),
    v.check((text) => /^[1-9]\d*$/.test(text) && Number(text) <= 65535, NOT_A_PORT),
    v.transform(Number),
  ),
  LOBBYRING_NOSHOW_TIMEOUT: v.optional(duration, '5m'),
});

/** Supervises a lobby as an Agones GameServer, and gives its exit code. */
export async function runOnAgones(
  _config: LobbyConfig,
  run: (onReport: (report: LobbyReport) => void) => Promise<number>,
): Promise<number> {
  const settings = check('--agones', environment, { ...process.env });
  const lifecycle = new Lifecycle(new Sidecar(settings.AGONES_SDK_HTTP_PORT), settings.LOBBYRING_NOSHOW_TIMEOUT, say);
  try {
    return await run((report) => lifecycle.report(report));
  } finally {
    await lifecycle.shutdown();
  }
}

function say(message: string): void {
  console.error(`lobbyring: agones: ${printable(message)}`);
}
