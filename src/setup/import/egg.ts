// Eggs of Pterodactyl (PTDL_v1, PTDL_v2) and Pelican (PLCN_v1 to PLCN_v3).
import * as v from 'valibot';
import { UserError } from '../../base/errors.ts';
import { check } from '../../base/input/toml.ts';
import { quote } from '../../base/text/terminal.ts';
import { extensionOf } from '../config/file-formats.ts';
import { canMerge, isTable } from '../config/file-merge.ts';
import { readyAtText, readyRules, unlessUnusable } from './patterns.ts';
import { fitsJson, jsonSettings, lineSettings } from './settings-file.ts';
import { fromEnvironment, plainWords } from './shell.ts';
import { parseJson } from './source.ts';
import {
  cleaned,
  GRACE,
  hasMark,
  inside,
  isSteamApp,
  isVariable,
  MARK,
  MEMORY,
  MEMORY_GAP,
  oneLine,
  otherPort,
  portIn,
  type Role,
  type SteamApp,
  scalar,
  type Template,
  updateStep,
  wholeIn,
} from './template.ts';

const HOME = /\/home\/container\b/g;
const LONGEST_STARTUP = 16_384;

/** PHP writes an empty table as a list, and Pterodactyl writes a table as JSON inside a string. */
const embedded = <S extends v.GenericSchema>(what: string, schema: S) =>
  v.pipe(
    v.optional(v.unknown(), {}),
    v.transform((value) => (typeof value === 'string' && value.trim() ? parseJson(value, what) : value || {})),
    schema,
  );

const patches = v.record(
  v.string(),
  v.object({ parser: scalar, find: v.nullish(v.record(v.string(), v.unknown()), {}) }),
);

const schema = v.object({
  name: scalar,
  startup: scalar,
  startup_commands: v.nullish(v.record(v.string(), scalar), {}),
  docker_images: v.nullish(v.record(v.string(), scalar), {}),
  config: v.object({
    files: embedded('config.files', patches),
    startup: embedded('config.startup', v.object({ done: v.optional(v.union([v.array(scalar), scalar]), '') })),
    stop: scalar,
  }),
  scripts: v.nullish(v.object({ installation: v.nullish(v.object({ script: scalar }), {}) }), {}),
  variables: v.nullish(v.array(v.object({ name: scalar, env_variable: scalar, default_value: scalar })), []),
});
type Egg = v.InferOutput<typeof schema>;

/** The variables that become lobbyring's own settings, by their names. */
const ROLES: [Role, RegExp][] = [
  ['name', /^((server|srv|session|sv|lobby|game)_?(host)?name|host_?name|name)$/i],
  ['password', /^((server|srv|game|sv|ark|join)_?)?(pass|passwd|password|pwd|pw)$/i],
  ['rconpassword', /rcon_?(pass|passwd|password|pwd|pw)$/i],
  ['capacity', /(^|_)max_?(players?|clients|slots|users)$|^((server|num|srv)_)?(players|slots)$/i],
];

export const isEgg = (data: unknown): boolean =>
  isTable(data) && isTable(data.config) && ('startup' in data || 'startup_commands' in data);

export function readEgg(data: unknown, dir: string): Template {
  const egg = check('the egg', schema, data);
  const startup = egg.startup || (Object.values(egg.startup_commands)[0] ?? '');
  if (!startup.trim()) throw new UserError('the egg has no startup command');
  if (startup.length > LONGEST_STARTUP) throw new UserError(`its startup is longer than ${LONGEST_STARTUP} characters`);
  const gaps: string[] = [];
  const profileGaps: string[] = [];
  const given = new Map(egg.variables.map((each) => [each.env_variable, each.default_value.replace(HOME, () => dir)]));
  const ports = [...given].filter(
    ([name, text]) => /(^|_|Q)PORT$/i.test(name) && name !== 'SERVER_PORT' && portIn(text),
  );
  const { values, defaults } = variablesOf(egg, given, dir);
  for (const [name, text] of ports) values.set(name, otherPort(Number(text)));
  const filled = new Set<string>();
  const value = (name: string): string => {
    const own = name.replace(/^(server\.(build\.env|environment)|env)\./, '');
    const found = values.get(own) ?? (/\.default\.port$/.test(own) ? MARK.port : undefined);
    filled.add(own);
    if (/\.default\.ip$|^config\.docker\./.test(own)) return '0.0.0.0';
    if (found === undefined) gaps.push(`${quote(own)} has no value in the egg, and is left empty.`);
    return found ?? '';
  };
  const files = filesOf(
    egg,
    (text) => text.replace(HOME, () => dir).replace(/\{\{\s*([\w.-]+)\s*\}\}/g, (_, name) => value(name)),
    gaps,
  );

  const script = startup
    .replaceAll('\r\n', '\n')
    .replace(HOME, '{{HOME}}')
    .replace(/\{\{server\.[\w.]*default\.port\}\}/g, '{{SERVER_PORT}}')
    .replace(/\{\{server\.(?:build\.env|environment)\./g, '{{');
  // Spaces in the directory's name must not split a word.
  const plain = plainWords(script, () => 'x') && plainWords(script, (name) => value(name).replaceAll(dir, '\0'));
  const whole = (name: string): boolean =>
    name === 'HOME' || hasMark(values.get(name) ?? '') || /pass|name/i.test(name);
  const command = plain?.map((word, at) => word.replaceAll('\0', () => (at === 0 ? '.' : dir))) ?? [
    'bash',
    '-c',
    fromEnvironment(script, whole),
  ];
  if (!plain && /\b(eval|sed|sh -c|bash -c)\b/.test(script)) {
    gaps.push(
      'Its script hands text to eval, sed or another shell: keep the name and passwords to letters and digits.',
    );
  }

  // A variable that was filled in, or that only the installer reads, would do nothing in [env].
  const installer = egg.scripts.installation.script;
  const needed = (name: string): boolean =>
    ['HOME', 'SERVER_PORT'].includes(name) ||
    (!plain && script.includes(name)) ||
    (given.has(name) && !filled.has(name) && !installer.includes(name));
  const queryPort = portIn(ports.find(([name]) => /^Q|QUERY/i.test(name))?.[1]);
  if ((plain ? filled.has('SERVER_MEMORY') : script.includes('SERVER_MEMORY')) && !given.has('SERVER_MEMORY')) {
    gaps.push(MEMORY_GAP);
  }
  for (const [name, text] of values) {
    if (/pass|pwd/i.test(name) && text.length > 1 && (filled.has(name) || needed(name))) {
      gaps.push(`${quote(name)} has the egg's default, which anyone can read: change it.`);
    }
  }
  return {
    kind: 'egg',
    title: egg.name,
    command,
    workdir: '.',
    env: Object.fromEntries([...values].filter(([name]) => isVariable(name) && needed(name))),
    files,
    defaults,
    port: portIn(given.get('SERVER_PORT')),
    queryPort,
    rconPort: undefined,
    otherPorts: ports.map(([, text]) => Number(text)),
    rules: readyOf(egg, profileGaps),
    ...stopOf(egg.config.stop),
    speaks: protocolOf(egg, startup, queryPort !== undefined && given.has('SRCDS_APPID')),
    steam: steamAppOf(given),
    install: installOf(egg, steamAppOf(given)),
    gaps,
    profileGaps,
  };
}

function variablesOf(egg: Egg, given: Map<string, string>, dir: string) {
  const values = new Map([['SERVER_IP', '0.0.0.0'], ['SERVER_MEMORY', String(MEMORY)], ...given]);
  values.set('HOME', dir).set('SERVER_PORT', MARK.port);
  const defaults: Template['defaults'] = {};
  for (const [role, pattern] of ROLES) {
    // A plain PASSWORD may be for something else, which only its label tells.
    const fits = (label: string): boolean => role !== 'password' || !/admin|telnet|rcon|web|steam|account/i.test(label);
    const names = egg.variables
      .filter((each) => pattern.test(each.env_variable) && fits(each.name))
      .map((each) => each.env_variable);
    const name = names.find((name) => /^s(erver|rv)/i.test(name)) ?? names[0];
    const text = given.get(name ?? '') ?? '';
    if (name === undefined || (role === 'capacity' && !wholeIn(text, 100_000))) continue;
    values.set(name, MARK[role]);
    if (role === 'capacity') defaults.capacity = Number(text);
    else if (role === 'name') defaults.name = text.replaceAll('"', '');
    else if (role === 'password') defaults.password = text;
  }
  return { values, defaults };
}

function filesOf(egg: Egg, fill: (text: string) => string, gaps: string[]): Template['files'] {
  const files = Object.entries(egg.config.files).flatMap(([path, { parser, find }]) => {
    const target = inside(fill(cleaned(path).replace(/^(\/home\/container)?\/+/, '')));
    if (!target || target === '.') {
      gaps.push(`It would write ${quote(path)}, which is not the game's to write.`);
      return [];
    }
    const all = Object.entries(find).map(([key, value]) => {
      const text = v.safeParse(scalar, value);
      const dotted =
        parser === 'ini' ? /^(?:\[(.+)\]|([^.]+))\.(.+)$/.exec(cleaned(key))?.slice(1).filter(Boolean) : undefined;
      const path = parser === 'json' ? cleaned(key).split('.') : (dotted ?? [cleaned(key)]);
      return { path, value: text.success ? fill(text.output) : '', typed: true, plain: text.success };
    });
    const json = extensionOf(target) === 'json';
    const possible = canMerge(target) && (json ? parser === 'json' : ['file', 'ini', 'properties'].includes(parser));
    const settings = all.filter((setting) => possible && setting.plain && (!json || fitsJson(setting)));
    const others = all.filter((setting) => !settings.includes(setting));
    if (others.length > 0) {
      const list = others.map(({ path, value }) => `${path.join('.')} = ${value || '""'}`);
      gaps.push(`Set by hand in ${quote(target)}: ${list.join(', ')}`);
    }
    if (settings.length === 0) return [];
    // With the "file" parser a key is how a line begins, and the value is all of the new line. No key is all of the file.
    if (parser === 'file' && settings[0]?.path[0] === '') return [[target, `${settings[0].value}\n`]];
    const spell = (key: string, value: string): string => (parser === 'file' ? value : `${key}=${value}`);
    return [[target, json ? jsonSettings(settings) : lineSettings(target, settings, spell)]];
  });
  return Object.fromEntries(files);
}

function readyOf(egg: Egg, gaps: string[]): Template['rules'] {
  const texts = [egg.config.startup.done].flat().filter((text) => oneLine(text) && !/^change (me|this)/i.test(text));
  return texts.flatMap((text) =>
    text.startsWith('regex:')
      ? unlessUnusable('Its ready line', gaps, () => readyRules(text.slice(6)))
      : readyAtText(text),
  );
}

function stopOf(stop: string): Pick<Template, 'stop' | 'console'> {
  const command = stop.startsWith('^') ? undefined : oneLine(stop);
  const signal = /^\^+(c|sigint)$/i.test(stop.trim()) ? 'SIGINT' : 'SIGTERM';
  return {
    stop: { ...(command ? { command } : { signal }), grace: GRACE },
    console: true,
  };
}

function protocolOf(egg: Egg, startup: string, steamQueryPort: boolean): Template['speaks'] {
  const done = [egg.config.startup.done].flat().join();
  if (/bedrock|pocketmine|nukkit/i.test(egg.name + startup)) return 'bedrock';
  if (/\bjava\b/.test(startup) && (/For help, type/.test(done) || 'server.properties' in egg.config.files))
    return 'minecraft';
  if (/\+set net_port\b/.test(startup)) return 'quake3';
  return steamQueryPort || /\b(srcds|hlds|svends)(_run|_linux|\.exe)/.test(startup) ? 'a2s' : undefined;
}

function steamAppOf(given: Map<string, string>): SteamApp | undefined {
  const app = given.get('SRCDS_APPID') ?? '';
  const anonymous = !given.get('STEAM_USER')?.match(/^(?!anonymous$)./);
  return isSteamApp(app) ? { app, windows: given.get('WINDOWS_INSTALL') === '1', anonymous } : undefined;
}

function installOf(egg: Egg, steam: SteamApp | undefined): string[] {
  const { script } = egg.scripts.installation;
  const addresses = [...new Set(script.replace(/^\s?#.*/gm, '').match(/https?:\/\/[^\s"'`)]+/g))].filter(
    (url) => !/steamcdn|steamcmd/.test(url),
  );
  const [image] = Object.values(egg.docker_images);
  return [
    ...(steam ? [updateStep(steam)] : []),
    ...(script.trim()
      ? ["Read the egg's scripts.installation.script, in which /mnt/server stands for this directory."]
      : []),
    ...addresses.slice(0, 4).map((url) => `It fetches ${url}`),
    ...(image ? [`A panel runs the game in the image ${image}; this host needs the same libraries.`] : []),
  ];
}
