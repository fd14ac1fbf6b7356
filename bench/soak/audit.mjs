import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { SCRIPTS } from './host.mjs';
import { CROSSING } from './player.mjs';
import { worldIn } from './world.mjs';

const filesIn = (dir) => (existsSync(dir) ? readdirSync(dir).map((name) => join(dir, name)) : []);
const linesOf = (path) => readFileSync(path, 'utf8').split('\n').filter(Boolean);

export const ledgerOf = ({ ledger }) => (existsSync(ledger) ? linesOf(ledger).map((line) => JSON.parse(line)) : []);
export const recordFiles = (home) => filesIn(join(home, 'log')).filter((path) => path.endsWith('-match.json.gz'));
export const visitFiles = (home) => filesIn(join(home, 'log/.visits'));

/** Each match with a kill must have one record, with every kill that was printed. */
function auditMatches(home, ledger) {
  const records = recordFiles(home).map((path) => JSON.parse(gunzipSync(readFileSync(path))));
  const played = new Map(ledger.filter(({ kills }) => kills).map(({ arena, kills }) => [arena, kills]));
  const lost = [...played].filter(([arena, kills]) => {
    const copies = records.filter(({ arenaName }) => arenaName === arena);
    return copies.length !== 1 || copies[0].killData.length < kills;
  });
  return { matches: [...played.keys()], lostMatches: lost.map(([arena]) => `${home}: ${arena}`) };
}

/** Each join that was printed must be one visit, which has ended. */
function auditVisits(home, ledger) {
  // A full disk may have torn a line. What it held must then be in another.
  const stored = visitFiles(home)
    .flatMap(linesOf)
    .flatMap((line) => (line.endsWith('}') ? JSON.parse(line) : []));
  const visits = ledger.flatMap(({ visit }) => visit ?? []);
  const lost = visits.filter((visitor) => {
    const lines = stored.filter(({ name }) => name === visitor);
    return new Set(lines.map(({ joined, key }) => `${joined} ${key}`)).size !== 1 || !lines.some(({ left }) => left);
  });
  return { visits, lostVisits: lost.map((name) => `${home}: ${name}`) };
}

/** `killed` holds the games that the soak itself ended. */
function auditPlayers(accounts, ledger, killed) {
  const [left, counted] = ['left', 'counted'].map((key) => new Set(ledger.map((entry) => entry[key])));
  const dropped = accounts.filter(({ name, pid }) => pid && !killed.has(pid) && !left.has(name));
  const cutOff = dropped.filter(({ name, playedFor }) => counted.has(name) || playedFor >= CROSSING);
  return {
    cutOff,
    crossedJoins: accounts.filter((each) => each.redialled || (dropped.includes(each) && !cutOff.includes(each))),
    unansweredJoins: accounts.filter(({ end }) => end === 'unanswered'),
  };
}

/**
 * Each start must find the world as it was last saved, or as a restore was asked to make it, and so must the end. Only a
 * game that the soak killed may take play with it. The world that a restore replaces must be kept.
 */
function auditWorld(keeper, ledger, killed) {
  const { ring, workdir } = keeper.lobby;
  const backups = [...keeper.backups.values()];
  const keptAside = keeper.keptAside();
  const isKept = (wanted) => [...backups, ...keptAside].some(({ save }) => save === wanted);
  const lost = [];
  let [expected, unsaved, asked, owed] = ['blank', undefined, [], undefined];
  /** Restores that may have been done, or be still to come: of the very save that was due, or asked for twice. */
  let perhaps = [];
  for (const entry of [...ledger, { loaded: worldIn(workdir) }]) {
    const { loaded, saved, restoring, restored } = entry;
    const lose = (why) => lost.push({ ring, why, expected, ...entry });
    if (entry.failedSave) lose('it was made to save on a full disk');
    if (entry.changedBy) unsaved = entry;
    if (saved) [expected, unsaved] = [saved, undefined];
    if (restoring) asked.push(restoring);
    if (restored && asked.includes(restored)) owed = restored;
    // A broken build may be started again before it has been rolled back.
    if (!loaded || (loaded === 'torn' && entry.kind === 'broken')) continue;
    if (unsaved && !killed.has(unsaved.pid)) lose('it was ended before it had saved');
    if (owed && loaded !== owed) lose('a restore that was done is not there');
    else if (loaded !== expected && ![...asked, ...perhaps].includes(loaded)) lose('it is not as it was saved');
    else if (loaded !== expected && !isKept(expected)) lose('a restore did not keep it');
    const same = [...perhaps, ...asked].filter((save) => save === loaded);
    perhaps = loaded === expected ? [...perhaps, ...same] : same.slice(1);
    [expected, unsaved, owed] = [loaded, undefined, undefined];
    asked = asked.filter((save) => save !== loaded);
  }
  const saves = new Set(ledger.map(({ saved }) => saved));
  const starts = ledger.filter(({ loaded }) => loaded);
  const builds = (kind) => [...new Set(starts.filter((start) => start.kind === kind).map(({ build }) => build))];
  const isGood = ({ why }) => why !== 'suspect' && why !== 'restore';
  return {
    saves: ledger.filter(({ saved }) => saved),
    backups,
    keptAside,
    restores: ledger.filter(({ restored }) => restored),
    updates: builds('good').slice(1),
    rollbacks: starts.filter(({ kind, build }, index) => kind === 'good' && starts[index - 1]?.build > build),
    kicks: ledger.filter(({ kicked }) => kicked),
    lostWorlds: lost,
    badBackups: [
      ...backups.filter((backup) => isGood(backup) && !saves.has(backup.save)),
      ...ledger.filter(({ staleBackup }) => staleBackup),
    ].map((each) => ({ ring, ...each })),
    badBuilds: [...builds('corrupt'), ...(starts.at(-1)?.kind === 'broken' ? [starts.at(-1).build] : [])],
    leakedFiles: keeper.litter(),
  };
}

/** Holds the games' and the players' own accounts against what the supervisor did and wrote. Each finding is a list. */
export function audit(host, keepers, accounts, killed) {
  const found = auditPlayers(accounts, host.lobbies.flatMap(ledgerOf), killed);
  for (const lobby of host.lobbies) {
    const [ledger, keeper] = [ledgerOf(lobby), keepers.find((each) => each.lobby === lobby)];
    const findings = {
      games: ledger.filter(({ script }) => script),
      ...Object.fromEntries(Object.keys(SCRIPTS).map((name) => [name, ledger.filter(({ script }) => script === name)])),
      lostLines: ledger.filter(({ unlogged }) => unlogged),
      ...auditMatches(lobby.home, ledger),
      ...auditVisits(lobby.home, ledger),
      ...(keeper && auditWorld(keeper, ledger, killed)),
    };
    for (const [name, list] of Object.entries(findings)) found[name] = [...(found[name] ?? []), ...list];
  }
  return { ...found, leakedProcesses: host.processes() };
}
