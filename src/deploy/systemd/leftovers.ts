import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { MemberConfig } from '../../config/lobby.ts';
import { lockState } from '../../control/lock.ts';
import { clearStats } from '../../control/stats.ts';
import { RUN_DIR } from '../../process/pipes.ts';

/** After a supervisor's death: writes the match that it had journalled, and clears its stat files. */
export async function tidyUp(lobby: MemberConfig, say: (message: string) => void): Promise<void> {
  if (lockState(lobby.statdir) === 'held') return;
  if (!existsSync(join(lobby.statdir, RUN_DIR, 'journal'))) {
    clearStats(lobby.statdir);
    return;
  }
  const { Station } = await import('../../supervisor/station.ts');
  const { adoptable, salvage } = await import('../../supervisor/recording.ts');
  const station = new Station(
    { ...lobby, idlecpu: undefined },
    { echo: false, onNews: (news) => void (news.type === 'notice' && say(news.message)) },
  );
  try {
    // A game that `up` left running is for the next supervisor to adopt.
    if (adoptable(station)) return;
    station.open();
    salvage(station, Date.now());
  } finally {
    await station.close(false);
  }
}
