import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { describeError, UserError } from '../../errors.ts';

/** Runs a system tool, and gives what it printed. */
export function tool(program: string, ...args: string[]): string {
  const { error, status, stdout, stderr } = spawnSync(program, args, { encoding: 'utf8' });
  if (status === 0) return stdout;
  throw new UserError(`${program} ${args[0]} failed: ${error ? describeError(error) : stderr.trim()}`);
}

export function systemctl(...args: string[]): string {
  return tool('systemctl', ...args, '--no-ask-password');
}

export interface UnitState {
  unit: string;
  /** systemd's ActiveState and SubState. */
  active: string;
  sub: string;
}

/** In the order asked. */
export function unitStates(units: readonly string[]): UnitState[] {
  const blocks = systemctl('show', '--property=ActiveState,SubState', ...units).split('\n\n');
  return units.map((unit, index) => {
    const value = (key: string): string => blocks[index]?.match(new RegExp(`^${key}=(.*)$`, 'm'))?.[1] ?? '';
    return { unit, active: value('ActiveState'), sub: value('SubState') };
  });
}

export function hasSystemd(): boolean {
  return existsSync('/run/systemd/system');
}

export function requireSystemd(command: string): void {
  if (!hasSystemd()) {
    throw new UserError('this host does not run systemd; use "lobbyring up", or --root DIR for another host\'s files');
  }
  if (process.getuid?.() !== 0) throw new UserError(`${command} changes system units; run it as root, with sudo`);
}

/** Waits until they have stopped. systemctl would refuse a unit that it has not loaded. */
export function stopLoaded(units: readonly string[]): void {
  const running = units.length > 0 ? unitStates(units).filter(({ active }) => active !== 'inactive') : [];
  if (running.length > 0) systemctl('stop', ...running.map(({ unit }) => unit));
}
