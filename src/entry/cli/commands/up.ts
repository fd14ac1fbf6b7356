import { openSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { orNothing, UserError } from '../../../base/errors.ts';
import { tryReadersLock } from '../../../io/process/libc.ts';
import { checkHost } from '../../../run/host/check.ts';
import { findConfig, findHost, withOwnState } from '../../../run/host/find.ts';
import { prefixOf } from '../../../run/host/lobbies.ts';
import { becomeOwner } from '../../../run/host/ownership.ts';
import { supervisorsOf } from '../../../run/host/request.ts';
import { HostSupervisor } from '../../../run/host/supervisor.ts';
import { type HostConfig, loadHost } from '../../../setup/config/host.ts';
import { Companions } from '../companions.ts';
import { beFrugal } from '../frugal.ts';
import { logToFile } from '../log-file.ts';
import { configOption, examples } from '../options.ts';
import { logNews, say } from '../say.ts';
import { obey } from '../signals.ts';
import { outliveTerminal } from '../terminal.ts';

interface Options {
  config: string;
  background?: true;
  forked?: true;
  service?: boolean;
}

export function configure(command: Command): void {
  examples(command, 'lobbyring up', 'lobbyring up --background --config /srv/games')
    .addOption(configOption())
    .option('-b, --background', 'leave the terminal, and log to a file')
    .addOption(new Option('--forked', 'be the process that --background starts').hideHelp())
    .addOption(new Option('--service', 'be the service that "lobbyring install" makes').hideHelp())
    .action(async (options: Options) => {
      beFrugal();
      if (!options.background) lockConfig(findConfig(options.config));
      const given = options.service ? loadHost(options.config) : notRunning(options.config);
      const whose = options.service || options.forked ? undefined : becomeOwner(given);
      if (whose) say(whose);
      const { host, warnings } = await checkHost(given);
      process.exitCode = options.background
        ? await (await import('../background.ts')).startInBackground(host)
        : await run(host, warnings, options);
    });
}

/** For as long as this process lives. Without it, two that started at once would each take some of the rings. */
function lockConfig(file: string): void {
  const fd = orNothing(() => openSync(file, 'r'));
  if (fd === undefined || tryReadersLock(fd)) return;
  notRunning(file);
  throw new UserError(`${file} is in use by another supervisor, which is starting or ending`);
}

function notRunning(config: string): HostConfig {
  const host = withOwnState(findHost(config));
  if (host.runner?.kind === 'up') {
    const { supervisor, ending } = host.runner.note;
    const advice = ending ? 'it ends once its players have left' : '"lobbyring reload" applies a change to it';
    throw new UserError(
      `it is running already: ${host.file} is in use by another supervisor (pid ${supervisor.pid}); ${advice}`,
    );
  }
  if (!host.runner) return host;
  if (supervisorsOf(host).length === 0) return loadHost(host.file);
  throw new UserError(`${host.file} is running under systemd; "sudo lobbyring reload" applies a change to it`);
}

async function run(host: HostConfig, warnings: string[], { forked, service = false }: Options): Promise<number> {
  if (forked) logToFile(host, [1, 2]);
  const companions = service ? undefined : new Companions();
  let supervisor: HostSupervisor;
  const begin = async (): Promise<HostSupervisor> => {
    for (const warning of warnings) say(`warning: ${warning}`);
    supervisor = await HostSupervisor.start(host, {
      onNews: (subject, news) => logNews(news, subject && `${subject}: `),
      onReload: async (changed) => companions?.start(changed),
      service,
    });
    announce(supervisor.host);
    await companions?.start(supervisor.host);
    // With a callback, a parent that has gone is no error.
    if (forked) process.send?.('running', () => {});
    return supervisor;
  };
  if (!service) outliveTerminal(host);
  const code = await obey(begin, { reload: (dryRun) => supervisor.reload(dryRun) });
  await companions?.stop();
  return code;
}

function announce(host: HostConfig): void {
  const { rings, broken } = host;
  for (const { name, lobbies, game, dir } of rings) {
    say(
      `${prefixOf(host, { name })}running ${lobbies.length > 1 ? `a ring of ${lobbies.length} lobbies for ` : ''}${game.title}, with its state in ${dir}`,
    );
  }
  for (const { name, fault } of broken) {
    for (const line of fault.split('\n')) say(`${name}: not running: ${line}`);
    say(`${name}: when that is mended, "lobbyring reload" starts it`);
  }
}
