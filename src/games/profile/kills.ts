import type { Kill, Point } from '../../facts/record.ts';
import type { Groups } from './meanings.ts';
import type { Roster } from './roster.ts';

function point(text: string | undefined): Point | undefined {
  const [x, y, z] = text?.match(/-?\d+(?:\.\d+)?/g)?.map(Number) ?? [];
  return x === undefined || y === undefined || z === undefined ? undefined : { x, y, z };
}

/** One side of a kill. Its `key` is the id of joins and leaves: often a slot, which names nobody in a record. */
function side(who: 'shooter' | 'enemy', groups: Groups, roster: Roster, teams: string[]) {
  const key = groups[who] ?? groups[`${who}Name`] ?? groups[`${who}Id`];
  const known = roster.get(key);
  const team = teams.indexOf(groups[`${who}Team`] ?? '');
  return {
    key,
    id: groups[`${who}Id`],
    // In "A killed B killed C" only the roster can tell where the first name ends.
    name: known?.name || groups[`${who}Name`],
    team: team < 0 ? undefined : team,
    bot: `${who}Bot` in groups ? groups[`${who}Bot`] !== undefined : known?.bot,
    at: point(groups[`${who}Location`]),
  };
}

/** A kill with only what the log says, and whether a human in the game must have made it. */
export function readKill(groups: Groups, roster: Roster, teams: string[]): { kill: Kill; byHuman: boolean } {
  const enemy = side('enemy', groups, roster, teams);
  const suicide = groups.suicide !== undefined;
  const named = suicide ? enemy : side('shooter', groups, roster, teams);
  const shooter = groups.world === undefined && named.key !== undefined ? named : undefined;
  const kill: Kill = {
    shooterId: shooter?.id,
    shooterName: shooter?.name,
    shooterTeam: shooter?.team,
    shooterIsBot: shooter?.bot,
    enemyId: enemy.id,
    enemyName: enemy.name,
    enemyTeam: enemy.team,
    enemyIsBot: enemy.bot,
    shooterLocation: shooter?.at,
    enemyLocation: enemy.at,
    weapon: groups.weapon,
    world: shooter ? undefined : true,
    suicide: shooter && shooter.key === enemy.key ? true : undefined,
  };
  return {
    kill: Object.fromEntries(Object.entries(kill).filter(([, value]) => value !== undefined && value !== '')),
    byHuman: shooter !== undefined && !shooter.bot && !roster.explains(shooter.key),
  };
}
