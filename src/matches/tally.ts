import type { Kill, MatchRecord } from '../facts/record.ts';

export type KillKind = 'kill' | 'suicide' | 'world';

export function killKind(kill: Kill): KillKind {
  if (kill.world) return 'world';
  // Ids decide where there are any, because two players may share a name.
  const same = kill.shooterId
    ? kill.shooterId === kill.enemyId
    : !kill.enemyId && Boolean(kill.shooterName) && kill.shooterName === kill.enemyName;
  return kill.suicide || (same && Boolean(kill.shooterIsBot) === Boolean(kill.enemyIsBot)) ? 'suicide' : 'kill';
}

export interface Counts {
  /** Of humans. */
  kills: number;
  /** At the hands of humans. */
  deaths: number;
  botKills: number;
  botDeaths: number;
  suicides: number;
  worldDeaths: number;
}

/** What one player did in one match, under one name and id. */
export interface Tally extends Counts {
  name: string;
  id: string | undefined;
  bot: boolean;
  /** The last one seen. */
  team: number | undefined;
  /** The server's own. */
  score: number | undefined;
}

/** Empty for a clean record, which names nobody. */
export function tally(record: MatchRecord): Tally[] {
  const players = new Map<string, Tally>();
  const player = (name?: string, id?: string, bot = false, team?: number): Tally | undefined => {
    const shown = name || id;
    if (!shown) return undefined;
    const key = `${bot} ${shown.length} ${shown}${id ?? ''}`;
    let found = players.get(key);
    if (!found) {
      const counts = { kills: 0, deaths: 0, botKills: 0, botDeaths: 0, suicides: 0, worldDeaths: 0 };
      found = { name: shown, id, bot, team, score: undefined, ...counts };
      players.set(key, found);
    }
    found.team = team ?? found.team;
    return found;
  };
  for (const kill of record.killData) {
    const kind = killKind(kill);
    const victim = player(kill.enemyName, kill.enemyId, kill.enemyIsBot, kill.enemyTeam);
    if (kind !== 'kill') {
      if (victim) victim[kind === 'world' ? 'worldDeaths' : 'suicides']++;
      continue;
    }
    const shooter = player(kill.shooterName, kill.shooterId, kill.shooterIsBot, kill.shooterTeam);
    if (shooter) shooter[kill.enemyIsBot ? 'botKills' : 'kills']++;
    if (victim) victim[kill.shooterIsBot ? 'botDeaths' : 'deaths']++;
  }
  for (const { name, id, isBot, score } of record.scores ?? []) {
    // A score line may say less about a player than a kill line does.
    const known = [...players.values()].findLast(
      (each) => (name || id) && (!name || each.name === name) && (!id || !each.id || each.id === id),
    );
    const scorer = known ?? player(name, id, isBot);
    if (scorer) scorer.score = score;
  }
  return [...players.values()];
}

/** False when only bots played. It holds for a clean record too. */
export function hasHumans(record: MatchRecord): boolean {
  return (
    record.killData.some((kill) => !kill.enemyIsBot || (!kill.world && !kill.shooterIsBot)) ||
    (record.scores ?? []).some((score) => score.isBot === false)
  );
}
