import { spawn } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { expect, test, vi } from 'vitest';
import { askForChore } from '../../src/tools/web/control/chore-process.ts';

vi.mock('node:child_process', () => ({ spawn: vi.fn() }));

const ask = () => askForChore('lobbyring.toml', undefined, { lobby: '1', chore: 'backup', input: {} }, () => {});

test('a chore fails when there is no memory for its process', async () => {
  spawn.mockImplementation(() => {
    throw new Error('spawn ENOMEM');
  });
  expect(await ask()).toEqual({ failure: 'its process could not be reached: spawn ENOMEM' });
});

test('a chore fails when there are no descriptors for its pipes', async () => {
  // Node then gives a child with no pid and no streams.
  spawn.mockImplementation(() => {
    const child = Object.assign(new EventEmitter(), { unref() {} });
    process.nextTick(() => child.emit('error', new Error('spawn EMFILE')));
    return child;
  });
  expect(await ask()).toEqual({ failure: 'its process could not be reached: spawn EMFILE' });
});
