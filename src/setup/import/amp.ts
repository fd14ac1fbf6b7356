// Templates of CubeCoders AMP's generic module.
import { posix } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { quote } from '../../base/text/terminal.ts';
import { ampFiles, shippedFile } from './amp-files.ts';
import { type AmpSource, readAmpSource, type Stage } from './amp-source.ts';
import { AmpValues } from './amp-values.ts';
import { playerRules, readyRules, unlessUnusable } from './patterns.ts';
import {
  ANY_MARK,
  GRACE,
  given,
  type ImportedRule,
  inside,
  isSteamApp,
  isVariable,
  MARK,
  oneLine,
  portIn,
  type SteamApp,
  steamInstall,
  type Template,
  updateStep,
  wholeIn,
} from './template.ts';

/** With any other AdminMethod, what AMP calls the console is a connection, and the game may never read its input. */
const READS_INPUT = /^(STDIO|TailLogFile|QuakeRCON|GoldSrcRCON|)$/i;
/** What a template's ExitTimeout is until its author finds that the game needs longer. */
const AMP_GRACE = 30;
/** An app that some templates install beside their game. */
const STEAM_LIBRARIES = '1007';

export function readAmp(path: string, text: string, dir: string): Template {
  const source = readAmpSource(path, text);
  const { get, ports } = source;
  const gaps: string[] = [];
  const values = new AmpValues(source, dir, gaps);
  const workdir = inside(values.fromRoot(get('App.WorkingDir')));
  if (!workdir)
    throw new UserError(`App.WorkingDir: ${quote(get('App.WorkingDir'))} is not within the game's directory`);
  const program = values.fromRoot(get('App.ExecutableLinux'));
  const line = get('App.CommandLineArgs') || '{{$PlatformArgs}} {{$FormattedArgs}}';
  const portOf = (key: string): number | undefined => portIn(ports.find(({ Ref }) => Ref === get(key))?.Port);
  const queryPort =
    portOf('App.UniversalSleepSteamQueryPortRef') ?? portIn(ports.find(({ Ref }) => /^(steam)?query/i.test(Ref))?.Port);
  const steps = due(source.preStart, values).map((stage) => stage.UpdateStageName || stage.UpdateSource);
  if (steps.length > 0) gaps.push(`What AMP does before each start (see prepare): ${steps.join(', ')}.`);
  const { files, seeds } = ampFiles(source, values, gaps);
  // %NAME% is the variable's earlier value. A service has none, and an empty entry in a search path means ".".
  const env = Object.entries(source.env).map(([name, value]) => [
    name,
    values.fill(value.replaceAll('%PATH%', '/usr/local/bin:/usr/bin:/bin').replace(/:%\w+%|%\w+%:?/g, '')),
  ]);
  const running = {
    command: [
      program.startsWith('/') ? program : posix.relative(`/${workdir}`, `/${program}`).replace(/^(?!\.\.\/)/, './'),
      ...splitArguments(values.fill(line), dir),
    ],
    workdir,
    env: Object.fromEntries(env.filter(([name = '']) => isVariable(name))),
    files,
  };
  const method = get('App.AdminMethod');
  const console = /^true$/i.test(get('App.HasWriteableConsole')) && READS_INPUT.test(method);
  const byRcon = /^SourceRCON$/i.test(method) && given(running).includes(MARK.rconpassword);
  const rconPort = byRcon ? portOf('App.AdminPortRef') : undefined;
  const ownGaps = gaps.length;
  const rules = rulesOf(source, values, gaps);
  const stop = stopOf(source, console || rconPort !== undefined, gaps);
  const profileGaps = gaps.splice(ownGaps);
  return {
    kind: 'AMP template',
    title: get('Meta.DisplayName') || get('App.DisplayName'),
    ...running,
    defaults: values.defaults,
    port: values.port,
    queryPort,
    rconPort,
    otherPorts: ports.flatMap(({ Port }) => portIn(Port) ?? []).filter((port) => port !== values.port),
    rules,
    stop,
    console,
    profileGaps,
    speaks: protocolOf(source),
    ...installOf(source, values, dir, seeds),
    gaps: /^true$/i.test(get('Meta.NoCommercialUsage'))
      ? ['The template says that commercial use is not allowed.', ...gaps]
      : gaps,
  };
}

/** As .NET splits a command line: double quotes join words, and a backslash only escapes one of those. */
function splitArguments(line: string, dir: string): string[] {
  // The directory may have spaces in its name, which the template did not expect.
  const words = line.replaceAll(dir, '\0').match(/(?:\\"|"(?:\\"|[^"])*"?|[^\s"])+/g) ?? [];
  return words.map((word) => word.replace(/\\(")|"/g, '$1').replaceAll('\0', () => dir));
}

function rulesOf({ get, filter }: AmpSource, values: AmpValues, gaps: string[]): ImportedRule[] {
  // AMP takes its filter's matches out of a line first. One that is anchored is a prefix, such as the time.
  const prefix = /^\^([^|]*)$/.exec(filter)?.[1];
  const pattern = (key: string): string => {
    const known = gaps.length;
    // A name or a port differs from lobby to lobby, and a profile serves them all.
    const source = values
      .fill(get(`Console.${key}Regex`))
      .replace(ANY_MARK, '.*?')
      .replace(/^\^\$$/, '');
    // With a part of it missing, a pattern would match nothing.
    if (gaps.length > known) return '';
    return prefix ? source.replace(/^\^/, () => `^(?:${prefix})?`) : source;
  };
  const [ready, join, leave] = [pattern('AppReady'), pattern('UserJoin'), pattern('UserLeave')];
  const method = get('App.AdminMethod') || 'STDIO';
  const printed = !/^false$/i.test(get('App.HasReadableConsole')) && !/^TailLogFile$/i.test(method);
  const rules: ImportedRule[] = [];
  if (ready && printed && /^RegexMatch$/i.test(get('App.ApplicationReadyMode'))) {
    rules.push(...unlessUnusable('Its ready line', gaps, () => readyRules(ready)));
  }
  if (!join || !leave) return rules;
  // Lines that never reach the game's output would make a full server look empty.
  if (printed && /^STDIO$/i.test(method))
    rules.push(...unlessUnusable('Its joins and leaves', gaps, () => playerRules(join, leave)));
  else gaps.push(`Its joins and leaves: AMP reads them by ${method}, so the game may not print them.`);
  return rules;
}

function stopOf({ get }: AmpSource, takesCommands: boolean, gaps: string[]): Template['stop'] {
  const seconds = wholeIn(get('App.ExitTimeout'), 3600) ?? 0;
  const grace = seconds > AMP_GRACE ? `${seconds}s` : GRACE;
  const command = /^String$/i.test(get('App.ExitMethod')) ? oneLine(get('App.ExitString')) : undefined;
  if (command && takesCommands) return { command, grace };
  if (command)
    gaps.push(`Its stop command, ${quote(command)}, goes by ${get('App.AdminMethod')}: the game gets SIGTERM instead.`);
  return { signal: /^(OS_CLOSE|CtrlC|SIGINT)$/i.test(get('App.ExitMethod')) ? 'SIGINT' : 'SIGTERM', grace };
}

function protocolOf({ get, ports }: AmpSource): Template['speaks'] {
  const steamPort = ports.some(({ Ref }) => Ref === get('App.UniversalSleepSteamQueryPortRef'));
  if (steamPort || /srcds|hlds|svends/.test(get('App.ExecutableLinux') + get('App.ExecutableWin'))) return 'a2s';
  if (/^QuakeRCON$/i.test(get('App.AdminMethod'))) return 'quake3';
  if (ports[0]?.Port === '19132') return 'bedrock';
  // Any other UDP port may carry the play, once a client has signed in by TCP and hung up.
  const played = ports.filter(({ Ref }) => !/^LAN[A-Z]/.test(Ref));
  return played.length > 0 && played.every(({ Protocol }) => Protocol === 'TCP') ? 'tcp' : undefined;
}

/** The stages that AMP would run on Linux with every setting at its default. */
function due(stages: Stage[], values: AmpValues): Stage[] {
  return stages.filter(({ UpdateSourcePlatform, UpdateSourceConditionSetting: name, UpdateSourceConditionValue }) => {
    const holds = !values.has(name) || values.of(name).toLowerCase() === UpdateSourceConditionValue.toLowerCase();
    return UpdateSourcePlatform !== 'Windows' && holds;
  });
}

function installOf(
  source: AmpSource,
  values: AmpValues,
  dir: string,
  seeds: Set<string>,
): Pick<Template, 'steam' | 'install'> {
  let steam: SteamApp | undefined;
  const anonymous = !/^false$/i.test(source.get('App.SteamUpdateAnonymousLogin'));
  const filled = (text: string): string =>
    text.replace(/\{\{([^{}]+)\}\}/g, (whole, name) => (values.has(name) ? values.of(name) : whole));
  const steps = due(source.updates, values).map((stage) => {
    const [data, name, target] = [stage.UpdateSourceData, stage.UpdateSourceArgs, stage.UpdateSourceTarget].map(filled);
    const shipped = shippedFile(source, stage);
    switch (stage.UpdateSource) {
      case 'SteamCMD': {
        if (!data || !isSteamApp(data)) return '';
        const app = { app: data, windows: stage.ForceDownloadPlatform === 'Windows', anonymous };
        if (steam || data === STEAM_LIBRARIES) return steamInstall(app, dir);
        steam = app;
        return updateStep(app);
      }
      case 'FetchURL':
        if (seeds.has(posix.basename(stage.UpdateSourceArgs))) return '';
        return shipped
          ? `Copy ${shipped}, from beside the template, to ${posix.join(target || dir, name ?? '')}`
          : `Download ${data}`;
      case 'GithubRelease':
        return `Download ${data} from the releases of github.com/${name}`;
      case 'CreateDirectory':
      case 'SetExecutableFlag':
        return '';
      default:
        return `Do the template's step ${quote(stage.UpdateStageName || stage.UpdateSource)}, which is in its App.UpdateSources.`;
    }
  });
  return { steam, install: steps.filter(Boolean) };
}
