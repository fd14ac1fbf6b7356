import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { loadRing } from '../../config/ring.ts';
import { printable } from '../../text/terminal.ts';
import { configOption, examples } from '../options.ts';

export function configure(command: Command): void {
  command
    .addOption(configOption())
    .option('--dry-run', 'show the changes, and make none')
    .option('--root <dir>', 'write the files under this directory, and touch nothing else')
    .addOption(new Option('--nomad', 'print a Nomad job instead').conflicts(['dryRun', 'root']))
    .addHelpText('after', '\nRun it again after a change to the config or an upgrade. It interrupts no match.');
  examples(
    command,
    'lobbyring install --dry-run',
    'sudo lobbyring install',
    'lobbyring install --nomad | nomad job run -',
  ).action(async (options: { config: string; dryRun?: true; root?: string; nomad?: true }) => {
    const config = loadRing(options.config);
    if (options.nomad) {
      process.stdout.write((await import('../../deploy/nomad/job.ts')).nomadJob(config));
      return;
    }
    const { install } = await import('../../deploy/systemd/install.ts');
    const dryRun = options.dryRun === true;
    const root = options.root === undefined ? undefined : resolve(options.root);
    const say = (line: string): void => console.log(printable(line));
    const { notes, layout, user } = await install(config, { dryRun, root, say });
    for (const note of notes) say(`note: ${note}`);
    if (dryRun) say('That was a dry run: nothing has changed.');
    else if (root === undefined) say(`${layout.target} runs as ${user}. See it with "sudo lobbyring status".`);
  });
}
