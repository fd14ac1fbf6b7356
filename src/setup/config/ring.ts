import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import * as v from 'valibot';
import { concerning, UserError } from '../../base/errors.ts';
import { SIZE } from '../../base/input/kinds.ts';
import { fill } from '../../base/input/placeholders.ts';
import { check, duration, readToml, table, wholeNumber } from '../../base/input/toml.ts';
import { dialledBy, type Game } from '../games/game.ts';
import { gameFromProfile, isProfilePath, loadGame } from '../games/load.ts';
import { type BackupSettings, backupSettings } from './backup.ts';
import { checkFiles, type Files, loadFiles } from './files.ts';
import { parseListen, parseWakePort } from './listen.ts';
import { type MemberConfig, placeholdersOf, withPlaceholders } from './lobby.ts';
import { DEFAULT_BRAKE } from './rules.ts';
import { defaultSettings, keysFrom, settingsIn } from './settings.ts';
import { sourceSchema } from './source.ts';
import { checkValues } from './values.ts';
import { checkWorld } from './world.ts';

const MOST_LOBBIES = 256;

/** Tables that belong to one feature each, which checks its own with `section`. */
const SECTIONS = ['schedule', 'sync', 'web', 'webhook', 'systemd', 'nomad'] as const;
type SectionName = (typeof SECTIONS)[number];

/** A config file's tables: a ring's or a host's. */
export interface Sections {
  /** The config file. */
  path: string;
  sections: Partial<Record<SectionName, unknown>>;
}

export type Toml = Record<string, unknown>;

/** All that a ring's files said, as plain data. The same ring can be made from it when they have changed. */
export interface RingSource {
  path: string;
  /** With its templates' text. */
  data: Toml;
  /** The operator's own profile. */
  profile?: Toml;
  /** What its host sets for all rings. */
  shared?: Toml;
}

export interface RingConfig extends Sections {
  /** The state directory, which holds one directory a lobby. */
  dir: string;
  game: Game;
  /** In ring order. */
  lobbies: MemberConfig[];
  /** Bytes that the games of its whole host may take together. */
  budget: number | undefined;
  source: RingSource;
}

const lobbyNumber = wholeNumber(1, 9999);

/** Keys that the whole ring may set, and a `[lobby.N]` table for one lobby. */
const perLobby = { ...keysFrom('toml'), port: v.optional(wholeNumber(1, 65535)) };

const NOT_LOBBIES = `should be a count from 1 to ${MOST_LOBBIES}, or a list of different lobby numbers such as [1, 2, 5]`;

const schema = table({
  game: v.string(),
  lobbies: v.optional(
    v.pipe(
      v.union([wholeNumber(1, MOST_LOBBIES), v.array(lobbyNumber)], NOT_LOBBIES),
      v.transform((value) => (Array.isArray(value) ? value : Array.from({ length: value }, (_, index) => index + 1))),
      v.check((ids) => ids.length > 0 && ids.length <= MOST_LOBBIES && new Set(ids).size === ids.length, NOT_LOBBIES),
    ),
    1,
  ),
  dir: v.optional(v.pipe(v.string(), v.nonEmpty('should name a directory')), 'state'),
  brake: v.optional(duration),
  budget: v.optional(SIZE.schema),
  portstep: v.optional(wholeNumber(1, 1000), 1),
  backup: v.optional(v.record(v.string(), v.unknown(), 'should be a table, headed [backup]'), {}),
  source: v.optional(sourceSchema),
  ...perLobby,
  lobby: v.optional(v.record(v.string(), table(perLobby), 'should be tables, such as [lobby.2]'), {}),
  ...v.entriesFromList(SECTIONS, v.optional(v.unknown())),
});

export function readConfigFile(path: string): Toml {
  if (!existsSync(path)) {
    throw new UserError(`${path} does not exist; begin with "lobbyring add GAME", or name your config with --config`);
  }
  return readToml(path, v.record(v.string(), v.unknown()));
}

export function loadRing(file: string, shared?: Toml): RingConfig {
  const path = resolve(file);
  const data = readConfigFile(path);
  if ('rings' in data)
    throw new UserError(`${path} lists several games; give --config the lobbyring.toml of one of them`);
  return withValuesChecked(ringFrom({ path, data, shared }));
}

/** Not for a ring that runs already, whose games have to be looked after whatever they were given. */
export function withValuesChecked(ring: RingConfig): RingConfig {
  for (const lobby of ring.lobbies) {
    const which = ring.lobbies.length > 1 ? ` lobby ${lobby.ring.id}:` : '';
    concerning(`${ring.path}:${which}`, () => checkValues(lobby));
  }
  for (const lobby of ring.lobbies) concerning(`${ring.path}:`, () => checkWorld(lobby, ring.path));
  concerning(`${ring.path}:`, () => checkFiles(ring.lobbies));
  return ring;
}

/** The ring's keys with its host's. Its own win, but a host's webhooks are sent as well as its own. */
export function effectiveData({ data, shared }: RingSource): Toml {
  const merged = { ...shared, ...data };
  if (shared) merged.budget = shared.budget;
  if (shared?.backup && typeof data.backup === 'object') merged.backup = { ...Object(shared.backup), ...data.backup };
  const [common, own] = [shared?.webhook, data.webhook];
  if (!Array.isArray(common) || !Array.isArray(own)) return merged;
  return { ...merged, webhook: [...common.filter((hook) => !own.some((each) => each?.url === hook?.url)), ...own] };
}

/** A profile that the source does not hold is read from its file. */
export function ringFrom(source: RingSource): RingConfig {
  const { path } = source;
  const data = check(path, schema, effectiveData(source));
  const backup = backupSettings(data.backup, path);
  const stray = Object.keys(data.lobby).find((key) => !data.lobbies.some((id) => String(id) === key));
  if (stray !== undefined) {
    throw new UserError(`${path}: lobby.${stray}: no such lobby; add it to "lobbies", or remove the table`);
  }
  try {
    const own = isProfilePath(data.game) ? resolve(dirname(path), data.game) : undefined;
    const game = own && source.profile ? gameFromProfile(source.profile, own) : loadGame(data.game, dirname(path));
    const profile = own === undefined ? undefined : (source.profile ?? readConfigFile(own));
    const dir = resolve(dirname(path), data.dir);
    const lobbies = data.lobbies.map((id) => member(data, id, game, dirname(path), join(dir, String(id)), backup));
    checkPorts(lobbies);
    for (const lobby of lobbies) checkMember(lobby);
    const sections = Object.fromEntries(SECTIONS.map((name) => [name, data[name]]));
    return {
      path,
      dir,
      game,
      lobbies,
      budget: data.budget,
      sections,
      source: { ...source, data: withTemplates(source.data, dirname(path)), profile },
    };
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${path}: ${error.message}`) : error;
  }
}

/** Read from the unchecked table, since checking it loads the time zones, which is slow. */
export const hasJobs = ({ sections }: RingConfig): boolean => 'job' in Object(sections.schedule);

/** The `[lobby.N]` tables of a config that has been checked. */
export const lobbyTables = (data: Toml): Toml[] => Object.values(Object(data.lobby));

/** A checked table, and its lobbies' tables, with the text of each template in place of its path. */
function withTemplates(data: Toml, base: string): Toml {
  const { files, lobby } = data as { files?: Files; lobby?: Record<string, Toml> };
  const own = lobby && Object.entries(lobby).map(([id, table]) => [id, withTemplates(table, base)]);
  return { ...data, ...(files && { files: loadFiles(files, base) }), ...(own && { lobby: Object.fromEntries(own) }) };
}

function member(
  data: v.InferOutput<typeof schema>,
  id: number,
  game: Game,
  base: string,
  dir: string,
  backup: BackupSettings,
): MemberConfig {
  const table = data.lobby[String(id)] ?? {};
  const [shared, own] = [settingsIn(data), settingsIn(table)];
  const firstPort = data.port ?? (game.init.port || undefined);
  const port = table.port ?? (firstPort === undefined ? undefined : firstPort + (id - 1) * data.portstep);
  const given: MemberConfig = {
    ...defaultSettings(game, true),
    ...shared,
    ...own,
    env: { ...shared.env, ...own.env },
    files: loadFiles({ ...shared.files, ...own.files }, base),
    ...lobbyDirectories(dir),
    game,
    ring: { id, dir, port, brake: data.brake ?? DEFAULT_BRAKE, source: data.source, backup },
  };
  if (given.exe.length === 0 && !game.launch) {
    throw new UserError('command: missing; give the server and its arguments, such as ["server", "--port", "{port}"]');
  }
  if (port === undefined && [...given.exe, ...given.listen].some((word) => /(?<![${])\{port[+}]/.test(word))) {
    throw new UserError('port: missing, and {port} needs it');
  }
  if (port === undefined && (given.wake || given.sleep > 0)) {
    const key = given.wake ? 'wake' : 'sleep';
    throw new UserError(`port: missing, and ${key} needs it, since a game is woken by a player who dials its port`);
  }
  const name = fill(given.session, placeholdersOf(given, '{name}'));
  const lobby = withPlaceholders(given, 'on load', placeholdersOf(given, name));
  for (const further of lobby.wakeports.map(parseWakePort)) {
    const own = further.port === port && (dialledBy(game).length === 0 || dialledBy(game).includes(further.transport));
    if (own)
      throw new UserError(`wakeports: ${further.transport}/${port} is the game's own port, which wakes it already`);
  }
  return { ...lobby, session: name, cwd: resolve(base, lobby.cwd), wake: lobby.wake || lobby.sleep > 0 };
}

export function lobbyDirectories(dir: string): Pick<MemberConfig, 'flagdir' | 'specdir' | 'statdir' | 'logdir'> {
  return { flagdir: `${dir}/flag`, specdir: `${dir}/spec`, statdir: `${dir}/stat`, logdir: `${dir}/log` };
}

function checkMember({ game, ring, listen, session }: MemberConfig): void {
  concerning(`listen of lobby ${ring.id}:`, () => parseListen(listen));
  concerning(`name of lobby ${ring.id}:`, () => game.launch?.session(session));
}

function checkPorts(lobbies: readonly MemberConfig[]): void {
  for (const { ring } of lobbies) {
    if (ring.port === undefined) continue;
    if (ring.port > 65535) throw new UserError(`port: lobby ${ring.id} would get ${ring.port}; the highest is 65535`);
    const first = lobbies.find((other) => other.ring.port === ring.port)?.ring.id;
    if (first !== ring.id) throw new UserError(`port: lobbies ${first} and ${ring.id} would both get ${ring.port}`);
  }
}

/** One feature's table, checked by that feature's schema. Undefined if the config has none. */
export function section<T>(config: Sections, name: SectionName, schema: v.GenericSchema<unknown, T>): T | undefined {
  const data = config.sections[name];
  if (data === undefined) return undefined;
  return check(config.path, v.record(v.string(), schema), { [name]: data })[name];
}

/** The lobby that a command's argument names. */
export function findLobby(config: RingConfig, name: string): MemberConfig {
  const found = config.lobbies.find((lobby) => String(lobby.ring.id) === name);
  if (found) return found;
  const known = config.lobbies.map((lobby) => lobby.ring.id).join(', ');
  throw new UserError(`there is no lobby "${name}"; ${config.path} has ${known}`);
}
