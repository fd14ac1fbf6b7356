import type { Command } from 'commander';
import { printable } from '../../../base/text/terminal.ts';
import { isBackedUp } from '../../../run/status/backups.ts';
import type { MemberConfig } from '../../../setup/config/lobby.ts';
import { findLobby, loadRing } from '../../../setup/config/ring.ts';
import { configOption, examples } from '../options.ts';
import { print } from '../print.ts';

type Options = { config: string };

export function configure(command: Command): void {
  command.description('What the units that "lobbyring install" writes run');
  examples(command, 'lobbyring unit may-start 2');
  const verb = (usage: string, summary: string): Command =>
    command.command(usage).description(summary).addOption(configOption());

  verb('may-start <lobby>', 'exit 0 if the start rules let a lobby start').action(
    async (id: string, options: Options) => {
      const { mayStartNow } = await import('../../../tools/deploy/systemd/hooks.ts');
      process.exitCode = mayStartNow(findLobby(loadRing(options.config), id), print) ? 0 : 1;
    },
  );
  verb('stopped <lobby>', 'tidy up after a supervisor').action(async (id: string, options: Options) => {
    const { afterStop } = await import('../../../tools/deploy/systemd/hooks.ts');
    if (!/^\d+$/.test(id)) command.error(`there is no lobby "${printable(id)}"`);
    await afterStop(loadRing(options.config), Number(id), process.env, print);
  });
  verb('jobs', 'run the jobs, backups and updates that are due, until none is in progress').action(
    async (options: Options) => {
      const { runJobs } = await import('../../../run/chores/jobs.ts');
      const { BackupSchedule } = await import('../../../run/chores/backup-schedule.ts');
      const { UpdateSchedule, updatable } = await import('../../../run/chores/update-schedule.ts');
      const stop = new AbortController();
      process.on('SIGTERM', () => stop.abort());
      const ring = loadRing(options.config);
      const say = (id: number, message: string): void => print(`lobby ${id}: ${message}`);
      const sayOf = (lobby: MemberConfig, text: string): void => say(lobby.ring.id, text);
      const backups = new BackupSchedule(ring.lobbies.filter(isBackedUp), ring.lobbies, sayOf);
      const updates = new UpdateSchedule(updatable(ring.lobbies), ring.lobbies, sayOf);
      const close = (): void => {
        backups.close();
        updates.close();
      };
      stop.signal.addEventListener('abort', close);
      await runJobs(ring, say, stop.signal);
      await backups.idle();
      await updates.idle();
      close();
    },
  );
  verb('mend', 'follow the schedule and mend the ring, once').action(async (options: Options) => {
    const { mendRing } = await import('../../../tools/deploy/systemd/mend.ts');
    await mendRing(loadRing(options.config), print);
  });
}
