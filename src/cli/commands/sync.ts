import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { loadRing } from '../../config/ring.ts';
import { hasBuckets, loadSync, type SyncConfig } from '../../config/sync.ts';
import { UserError } from '../../errors.ts';
import { ProgressLine } from '../../matches/progress-line.ts';
import { parseRemote, pull } from '../../publish/pull.ts';
import { type LogDirectory, ringDirectories, syncOnce } from '../../publish/sync.ts';
import { watchAndSync } from '../../publish/watch.ts';
import { plural, printable } from '../../text/terminal.ts';
import { configOption, examples } from '../options.ts';

interface Options {
  config: string;
  logdir?: string;
  session?: string;
  watch?: boolean;
  pull?: string;
  from?: string[];
}

export function configure(command: Command): void {
  command
    .addOption(configOption())
    .addOption(
      new Option('--logdir <dir>', 'publish this directory, by the SNAPGS_SYNC_* variables alone').conflicts('config'),
    )
    .option('--session <name>', "with --logdir: the lobby's name, for files that do not say it")
    .option('--watch', 'go on publishing as files appear')
    .addOption(new Option('--pull <dir>', 'mirror buckets into this directory').conflicts(['watch', 'logdir']))
    .option(
      '--from <bucket>',
      'with --pull: BUCKET[/PREFIX][@REGION]; may be repeated (default: the record buckets)',
      (name, names: string[] = []) => [...names, name],
    )
    .action((options: Options) => run(options, command.getOptionValueSource('config') === 'cli'));
  examples(
    command,
    'lobbyring sync',
    'SNAPGS_SYNC_MATCHBUCKET=league-matches lobbyring sync --logdir log --watch',
    'lobbyring sync --pull archive --from eu-matches@eu-central-1 --from us-matches@us-east-2',
  );
}

async function run(options: Options, configGiven: boolean): Promise<void> {
  if (options.from && options.pull === undefined) throw new UserError('--from is for pulling; add --pull DIR');
  if (options.session && options.logdir === undefined) throw new UserError('--session goes with --logdir');
  const ringless =
    options.logdir !== undefined || (options.pull !== undefined && !configGiven && !existsSync(options.config));
  const ring = ringless ? undefined : loadRing(options.config);
  const config = loadSync(ring);
  for (const name of config.ignored) warn(`${name} is not a setting, and is ignored`);
  if (options.pull !== undefined) return pullAll(options.pull, options.from, config);
  if (!hasBuckets(config)) {
    const table = ring ? `matchbucket, cleanbucket or logbucket under [sync] in ${ring.path}, or ` : '';
    throw new UserError(`no bucket to publish to; set ${table}SNAPGS_SYNC_MATCHBUCKET, _CLEANBUCKET or _LOGBUCKET`);
  }
  const logdir = resolve(options.logdir ?? '');
  if (!ring && !options.watch && !existsSync(logdir)) throw new UserError(`--logdir: ${logdir} does not exist`);
  const session = options.session ?? process.env.SNAPGS_LOBBY_SESSION;
  const directories = ring ? ringDirectories(ring) : [{ logdir, session }];
  if (options.watch) return watch(directories, config);
  const { published, problems } = await syncOnce(directories, config, { onPublished });
  if (problems.length > 0)
    throw new UserError([...problems, 'nothing is lost: the next sync sends what is left'].join('\n'));
  console.log(published > 0 ? `Published ${plural(published, 'file')}.` : 'Nothing new to publish.');
}

function warn(message: string): void {
  console.error(`lobbyring: ${printable(message)}`);
}

function onPublished(_path: string, url: string): void {
  console.log(`Published ${printable(url)}`);
}

async function watch(directories: LogDirectory[], config: SyncConfig): Promise<void> {
  const stopping = new AbortController();
  // Not `once`: Ctrl-C reaches this process from the terminal, and again from `up`.
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => stopping.abort());
  let known: string[] = [];
  await watchAndSync(directories, config, {
    stop: stopping.signal,
    onPublished,
    onPass({ problems }) {
      for (const problem of problems.filter((each) => !known.includes(each))) warn(problem);
      if (known.length > 0 && problems.length === 0) console.log('Publishing works again.');
      known = problems;
    },
  });
}

async function pullAll(dir: string, from: string[] | undefined, config: SyncConfig): Promise<void> {
  const names = from ?? [config.buckets.match?.name, config.buckets.clean?.name].filter((name) => name !== undefined);
  if (names.length === 0) throw new UserError('no bucket to pull; name one with --from BUCKET');
  const line = new ProgressLine();
  for (const remote of names.map((name) => parseRemote(name, config))) {
    const tell = ({ fetched, kept }: { fetched: number; kept: number }): string =>
      `${remote.name}: fetched ${plural(fetched, 'file')}, ${kept} already here`;
    const result = await pull(remote, dir, (sofar) => line.show(() => tell(sofar)));
    line.clear();
    console.log(tell(result));
    for (const problem of result.problems) warn(problem);
    if (result.problems.length > 0) process.exitCode = 1;
  }
}
