import { writeFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import type { Command } from 'commander';
import { EVIDENCE, starterConfig } from '../../config/starter.ts';
import { errorCode, UserError } from '../../errors.ts';
import { bundledGames, loadGame } from '../../games/load.ts';
import { configOption, examples } from '../options.ts';

export function configure(command: Command): void {
  examples(command, 'lobbyring init ddnet')
    .argument('<game>', `${bundledGames().join(', ')}, or the path of a profile`)
    .addOption(configOption())
    .action((name: string, options: { config: string }) => {
      const game = loadGame(name, '.');
      const reference = bundledGames().includes(name) ? name : `./${relative(dirname(resolve(options.config)), name)}`;
      try {
        writeFileSync(options.config, starterConfig(game, reference), { flag: 'wx' });
      } catch (error) {
        if (errorCode(error) !== 'EEXIST') throw error;
        throw new UserError(`${options.config} exists already; edit it, remove it, or name another with --config`);
      }
      console.log(`Wrote ${options.config} for ${game.title}. ${EVIDENCE[game.evidence]}`);
      console.log('Look it over, then run: lobbyring up');
    });
}
