import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { describeError, errorCode, UserError } from '../errors.ts';
import { packagePath } from '../package.ts';
import { printable } from '../text/terminal.ts';

/** Each has a file of its name in commands/. One with no summary is for lobbyring's own use, and is not listed. */
const COMMANDS: Record<string, string> = {
  demo: 'Run a simulated ring with a crowd and the dashboard',
  init: 'Write a short, commented lobbyring.toml',
  up: 'Run the ring in the foreground',
  install: 'Run the ring under systemd, or print a Nomad job',
  uninstall: 'Remove the ring from systemd, and keep its records',
  lobby: 'Supervise one lobby',
  status: 'Show each lobby and what it waits for',
  start: 'Start lobbies and keep them running',
  stop: 'Stop lobbies once they are empty; demand may start them again',
  restart: 'Restart lobbies once they are empty',
  down: 'Take lobbies out of service once they are empty',
  detach: 'End the supervisor and leave its games running, for an upgrade',
  logs: "Read a game's output",
  send: "Type a line at a game's console",
  doctor: 'Find and repair faults in the ring; report log drift',
  replay: 'Run a saved log through a profile',
  sync: 'Publish records to S3, or pull them back',
  matches: 'Query match records',
  serve: 'Serve the dashboard, its API and metrics',
  unit: '',
};

async function main(): Promise<void> {
  const { version, description }: { version: string; description: string } = JSON.parse(
    readFileSync(packagePath('package.json'), 'utf8'),
  );
  const program = new Command('lobbyring').description(description).version(version).enablePositionalOptions();
  program.addHelpText('after', '\nExample:\n  lobbyring init ddnet && lobbyring up');
  const [first, second] = process.argv.slice(2);
  for (const [name, summary] of Object.entries(COMMANDS)) {
    const command = program.command(name, { hidden: summary === '' }).description(summary);
    if (name !== (first === 'help' ? second : first)) continue;
    const module: { configure(command: Command): void } = await import(`./commands/${name}.ts`);
    module.configure(command);
  }
  await program.parseAsync();
}

// A reader that goes away, such as `head` or a closed terminal, must not take a supervisor with it.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

// Started by `up` or `demo`, which may be killed with no chance to say so.
if (process.env.LOBBYRING_COMPANION) {
  process.stdin
    .on('end', () => process.kill(process.pid, 'SIGTERM'))
    .resume()
    .unref();
}

main().catch((error: unknown) => {
  process.exitCode = 1;
  if (error instanceof UserError) {
    for (const line of error.message.split('\n')) console.error(`lobbyring: ${printable(line)}`);
  } else if (error instanceof Error && errorCode(error) !== undefined && 'path' in error) {
    console.error(`lobbyring: ${printable(`${error.path}: ${describeError(error)}`)}`);
  } else {
    console.error('lobbyring: this is a bug:', error);
  }
});
