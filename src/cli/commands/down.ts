import type { Command } from 'commander';
import { controlCommand } from '../control-command.ts';
import { examples } from '../options.ts';

export function configure(command: Command): void {
  controlCommand(command, 'down', 'stop now, even in mid-match');
  examples(command, 'lobbyring down --all --at 2030-01-31T03:00+01:00');
}
