import { expect, test } from 'vitest';
import { advise } from '../../src/web/browser/ring/advice.ts';
import { lobby, ring, STOPPED } from './support.ts';

const FULL = { players: 4, state: 'match' };

test.each([
  ['Join Lobby 2', [lobby(1), lobby(2, { players: 3 }), lobby(3, FULL)], []],
  ['Join Lobby 1', [lobby(1), lobby(2, { players: 3 })], [2]],
  ['Join Lobby 2', [lobby(1, { state: 'stopping', ready: false }), lobby(2)], []],
  ['Lobby 2 is starting', [lobby(1, FULL), lobby(2, { state: 'starting', ready: false })], []],
  ['Every lobby is full', [lobby(1, { ...FULL, players: 6 }), lobby(2, { ...STOPPED, state: 'failed' })], []],
  ['No seat is free', [lobby(1, FULL), lobby(2, STOPPED)], []],
  ['No lobby is running', [lobby(1, STOPPED)], []],
])('%s (case %#)', (title, lobbies, locked) => {
  expect(advise(ring(...lobbies), locked).title).toBe(title);
});

test('says when the only free seat needs a password', () => {
  expect(advise(ring(lobby(1, { players: 3 })), [1]).detail).toBe('1 seat free · port 8303 · needs a password');
});
