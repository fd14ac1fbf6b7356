// Imports every template under a directory, and counts what comes of it. No game is run.
// Usage: node bench/import-survey.mjs DIR [--list]
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { gameTitled, importTemplate, plainTitle, UserError } from './load-importer.mjs';

const [dir, list] = process.argv.slice(2);
if (!dir) throw new Error('usage: node bench/import-survey.mjs DIR [--list]');

const NO_GAME =
  /app runner|generic$|^custom |code-server|mariadb|mongodb|mysql|postgresql|bot\b|sinusbot|teamspeak|teaspeak|crewlink|txadmin|foundry v/i;
const OTHER_SOFTWARE = /(^|\/)(bots|database|generic|monitoring|software|storage|voice|voice_servers)\//;
/** A game's mods, forks and builds count as that game. Each entry is matched against the start of a plain title. */
const FAMILIES = {
  minecraft: /^(minecraft|bedrock|mbe|geyser|nukkit|pocketmine|pumpkin)/,
  minetest: /^(luanti|minetest)/,
  terraria: /^(terraria|tshock|tmodloader)/,
  factorio: /^(factorio|clusterio)/,
  rimworld: /^(rimworld|openworld)/,
  tarkov: /tarkov/,
  starbound: /starbound/,
  impostor: /impostor/,
  zandronum: /^(zandronum|doom2)/,
  teamfortress2: /^(teamfortress2|prefortress2|openfortress)/,
  vrising: /^[5v]rising/,
  gta5: /^(gta5|rage|alt5|grandtheftauto5)/,
  gtasa: /^gtasa/,
  halflife: /^(halflife$|sourcecoop)/,
  spacestation14: /^spacestation/,
  ddnet: /^(ddnet|ddrace)/,
  scpsl: /^(scp|ssl$)/,
  wet: /^(wet$|etlegacy)/,
  isle: /^(theisle|tie$)/,
};
const STEMS = [
  'beammp',
  'stormworks',
  'conanexiles',
  'garrysmod',
  'openra',
  'risingworld',
  'rust',
  'valheim',
  'vintagestory',
  'spaceengineers',
  'subnautica',
  'squad',
];

async function gameOf(file, title) {
  if (/(^|\/)minecraft\//.test(file)) return 'minecraft';
  const name = (await gameTitled(title))?.type ?? plainTitle(title);
  const family = Object.keys(FAMILIES).find((key) => FAMILIES[key].test(name));
  return family ?? STEMS.find((stem) => name.startsWith(stem)) ?? name;
}

/** With no flag if that will do. Otherwise with the one that it asks for, which the game may not answer. */
async function attempt(path) {
  try {
    return await importTemplate(path, '/srv/game');
  } catch (error) {
    if (!(error instanceof UserError && error.message.includes('--query'))) throw error;
    return importTemplate(path, '/srv/game', { query: 'a2s' });
  }
}

const WAYS = {
  log: "by the template's lines",
  gamedig: "by a query from gamedig's list",
  bundled: 'as a bundled profile does',
  hint: 'by a query guessed from the template',
  flag: 'only with --query',
};
const files = readdirSync(dir, { recursive: true })
  .filter((file) => /\.kvp$|egg-[^/]*\.(json|ya?ml)$/.test(file) && !/(^|\/)\./.test(file))
  .sort();
const games = new Map();
const tally = { loaded: 0, refused: 0, crashed: 0 };
for (const file of files) {
  try {
    const { template, witness } = await attempt(join(dir, file));
    tally.loaded++;
    if (NO_GAME.test(template.title) || OTHER_SOFTWARE.test(file)) continue;
    const game = await gameOf(join(dir, file), template.title);
    games.set(game, [...(games.get(game) ?? []), ...witness.sources.map((way) => (way === 'base' ? 'bundled' : way))]);
  } catch (error) {
    tally[error instanceof UserError ? 'refused' : 'crashed']++;
    console.error(error instanceof UserError ? error.message : `${file}: ${error.stack}`);
  }
}

const best = [...games].map(([game, ways]) => [game, Object.keys(WAYS).find((way) => ways.includes(way))]).sort();
const having = (way) => best.filter(([, own]) => own === way).map(([game]) => game);
console.log(`${files.length} templates: ${tally.loaded} load, ${tally.refused} refused, ${tally.crashed} crashed`);
console.log(`${games.size} distinct games load, ${games.size - having('flag').length} with a way to count players`);
for (const [way, label] of Object.entries(WAYS)) {
  console.log(`  ${having(way).length} ${label}${list === '--list' ? `: ${having(way).join(' ')}` : ''}`);
}
process.exitCode = tally.crashed > 0 ? 1 : 0;
