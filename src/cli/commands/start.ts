import type { Command } from 'commander';
import { controlCommand } from '../control-command.ts';
import { examples } from '../options.ts';

export function configure(command: Command): void {
  controlCommand(command, 'start', 'changes nothing: a start always passes the brake').option(
    '--auto',
    'only clear earlier commands, and leave the lobby to the ring',
  );
  examples(command, 'lobbyring start 2', 'lobbyring start --all --auto');
}
