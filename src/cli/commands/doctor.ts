import type { Command } from 'commander';
import { loadRing } from '../../config/ring.ts';
import { examine, treat } from '../../doctor/examine.ts';
import { formatReport } from '../../doctor/report.ts';
import { configOption, examples } from '../options.ts';

export function configure(command: Command): void {
  command
    .addOption(configOption())
    .option('--fix', 'repair what can be repaired')
    .addHelpText('after', '\nIt exits 1 if a fault or log drift remains.');
  examples(command, 'lobbyring doctor', 'lobbyring doctor --fix').action(
    async (options: { config: string; fix?: true }) => {
      const config = loadRing(options.config);
      const treated = options.fix ? treat(await examine(config)) : [];
      const examination = await examine(config);
      console.log(formatReport(examination, treated, options.fix === true));
      const { findings, status } = examination;
      if (findings.length > 0 || status.lobbies.some(({ drift }) => drift.length > 0)) process.exitCode = 1;
    },
  );
}
