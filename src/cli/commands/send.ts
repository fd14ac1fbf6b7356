import { closeSync, constants, openSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { findLobby, loadRing } from '../../config/ring.ts';
import { errorCode, UserError } from '../../errors.ts';
import { asOwnerOf } from '../../process/owner.ts';
import { RUN_DIR, typeAt } from '../../process/pipes.ts';
import { configOption, examples } from '../options.ts';

/** What a pipe takes in one piece, and a terminal in one line. */
const LONGEST = 4095;

export function configure(command: Command): void {
  examples(command, 'lobbyring send 1 "say Restarting after this match"')
    .argument('<lobby>', 'a lobby number')
    .argument('<text...>', 'one line')
    .addOption(configOption())
    .action((name: string, words: string[], options: { config: string }) => {
      const { game, statdir } = findLobby(loadRing(options.config), name);
      const line = Buffer.from(`${words.join(' ')}\n`);
      if (!game.console && !game.terminal) {
        throw new UserError(
          `${game.title} has no console on its standard input; if yours does, set console = true in a profile`,
        );
      }
      if (/[^\P{Cc}\t]/u.test(words.join(' ')))
        throw new UserError('the text must be one line, with no control characters');
      if (line.length > LONGEST) throw new UserError(`the line has ${line.length} bytes, and the limit is ${LONGEST}`);
      let fd: number;
      try {
        const pipe = join(statdir, RUN_DIR, 'stdin');
        fd = asOwnerOf(pipe, () => openSync(pipe, constants.O_WRONLY | constants.O_NONBLOCK));
      } catch (error) {
        if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'ENXIO') throw error;
        throw new UserError(`lobby ${name} is not running`);
      }
      const typed = typeAt(fd, line);
      closeSync(fd);
      if (!typed) throw new UserError(`lobby ${name}'s game is not reading its console`);
    });
}
