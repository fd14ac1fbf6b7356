import { expect, test } from 'vitest';
import { loadGame } from '../../src/games/load.ts';
import { MEANINGS } from '../../src/games/profile/meanings.ts';
import { profileSchema } from '../../src/games/profile/schema.ts';
import { ROOT, read, scratch } from '../support/harness.ts';

const blocks = (page) => [...read(ROOT, 'docs', page).matchAll(/```toml\n(.*?)```/gs)].map(([, text]) => text);
const load = (text) => loadGame('g.toml', scratch({ 'g.toml': text }));

test("the guide's pieces make a profile, which tells a player's chat from the console's", () => {
  const [rules, safety, top] = blocks('new-game.md');
  const reader = load([top, rules, safety].join('\n')).reader({ session: '' });
  expect(reader.read('stdout', '\u200e[All] Alice: hi')).toEqual([{ type: 'life' }]);
  expect(reader.read('stdout', '\u200e[All] Unnamed Client: hi')).toEqual([]);
});

test('the reference has a working profile, and every key, meaning and group', () => {
  expect(load(blocks('profiles.md')[0]).name).toBe('g');
  const page = read(ROOT, 'docs/profiles.md');
  const groups = Object.values(MEANINGS).flatMap(({ reads }) => reads);
  const words = [...Object.keys(profileSchema.entries), ...Object.keys(MEANINGS), ...groups];
  expect(words.filter((word) => !new RegExp(`[\`[]${word}[\`.\\]]`).test(page))).toEqual([]);
});
