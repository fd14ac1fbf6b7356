import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { simulate } from './simulation.ts';

describe('counting players', () => {
  test('the stat files follow them', () => {
    const lobby = simulate({ capacity: 2 }, { ready: false }).spawn();
    expect(lobby.files).toMatchObject({ up: '2030-01-01T00:00:00Z', idle: undefined, session: 'lobby' });
    expect(lobby.log({ type: 'ready' }).files).toMatchObject({ idle: true, players: undefined });
    expect(lobby.join('1001').join('1001').join('7', true).files).toMatchObject({
      idle: undefined,
      players: 1,
      full: undefined,
    });
    expect(lobby.join('1002').join('1003').files).toMatchObject({ players: 3, full: true });
    lobby.log({ type: 'arena', name: 'Dunes' }, { type: 'match', id: 'm', at: 0 });
    expect(lobby.files).toMatchObject({ arena: 'Dunes', match: '1970-01-01T00:00:00Z' });
  });
  test('a stopping game is not idle', () => {
    expect(simulate().order('down').files).toMatchObject({ idle: undefined, stopping: true });
  });
  test("a bot's join, a repeated join and an unknown leave end neither game nor match", () => {
    const lobby = simulate().join().match().join('3', true).join().leave('4242');
    expect([lobby.report.state, lobby.report.players, lobby.effects]).toEqual(['match', 1, []]);
    expect(lobby.report.drift).toMatchObject([{ kind: 'unknown-leave', count: 1, samples: ['a line'] }]);
  });
  test("the game's own count overrides joins and leaves", () => {
    const lobby = simulate().join().log({ type: 'count', humans: 3 });
    expect(lobby.leave('unseen').report).toMatchObject({ players: 2, drift: [] });
    expect(lobby.log({ type: 'count', humans: 0 }).report.state).toBe('idle');
  });
  test('a join that follows a leave in the same batch of lines keeps the lobby', () => {
    const lobby = simulate().join().order('down');
    lobby.send({ type: 'line', text: '', events: [{ type: 'leave', id: '1001' }] });
    expect(lobby.join('1002').phase).toBe('running');
  });
  test('a late leave of someone whom a count had dropped takes nobody else away', () => {
    expect(simulate().join('a').join('b').log({ type: 'count', humans: 1 }).leave('a').report.players).toBe(1);
  });
  test('a player proves a game ready', () => {
    expect(simulate({}, { ready: false }).spawn().join().wait('10m').leave().report.state).toBe('idle');
  });
});

describe('someone who cannot be ruled out', () => {
  test('an arriving player counts for 30 s', () => {
    const lobby = simulate().log({ type: 'arriving' });
    expect(lobby.wait('29s').files.idle).toBeUndefined();
    expect(lobby.wait('1s').files.idle).toBe(true);
    expect(lobby.log({ type: 'arriving' }).order('down').report.waits[0]).toBe('down waits: a player is arriving');
    expect(lobby.wait('30s').code).toBe(4);
  });
  test('a join or leave settles that arrival and no other', () => {
    const lobby = simulate().log({ type: 'arriving', id: 'a' }, { type: 'arriving', id: 'b' });
    expect(lobby.join('a').leave('a').report.state).toBe('occupied');
    expect(lobby.leave('b').report).toMatchObject({ state: 'idle', drift: [] });
  });
  test('a match with no known human holds the lobby until 5 minutes pass with no line of it', () => {
    const lobby = simulate().match().order('down').wait('4m').log({ type: 'kill', kill: {} });
    expect(lobby.wait('4m59s').report.waits[0]).toMatch(/^down waits: match in progress with no player counted/);
    expect(lobby.wait('1s').code).toBe(4);
  });
  test('in a game that plays on when empty, a match holds nothing and restarts no clock', () => {
    const lobby = simulate({ playsOnEmpty: true }).match('a').order('stop').wait('4m').match('b');
    expect(lobby.files.idle).toBe(true);
    expect(lobby.wait('1m').code).toBe(5);
  });
  test('the last leave ends the match, unless the game plays on', () => {
    expect(simulate().join().match().leave().effects).toEqual([{ type: 'close-match', partial: false }]);
    expect(simulate({ playsOnEmpty: true }).join().match().leave().effects).toEqual([]);
  });
  test('a sign of life with nobody counted holds the lobby until 30 minutes pass without another', () => {
    const lobby = simulate().log({ type: 'life' }).order('down').wait('29m').log({ type: 'life' });
    expect(lobby.wait('29m59s').report.waits[0]).toMatch(/^down waits: unsure/);
    expect(lobby.report.drift).toMatchObject([{ kind: 'unseen-player', count: 2 }]);
    expect(lobby.wait('1s').code).toBe(4);
  });
  test('a sign of life from a counted player is no doubt', () => {
    expect(simulate().join().log({ type: 'life' }).leave().report.state).toBe('idle');
  });
});

test('status gives the reason in plain words', () => {
  const lobby = simulate();
  for (let id = 1001; id <= 1006; id++) lobby.join(String(id));
  expect(lobby.match().order('restart').report.waits[0]).toBe('restart waits: match in progress, 6 players');
  expect(simulate().order('stop').report.waits[0]).toBe(
    'stop waits: must stay empty for 5m, until 2030-01-01T00:05:00Z',
  );
  expect(simulate().peer({ full: true }).order('stop').report.waits[0]).toBe('stop waits: its neighbour is full');
});

test('whatever else happens, nothing unforced stops a lobby that has a human in it', () => {
  const other = fc.constantFrom('1002', '1003', '7');
  const act = fc.oneof(
    fc.constantFrom('down', 'stop', 'restart', 'up').map((name) => (lobby) => lobby.order(name)),
    fc
      .record({ up: fc.boolean(), full: fc.boolean(), idle: fc.constantFrom(null, 0) })
      .map((peer) => (lobby) => lobby.peer(peer)),
    fc.constantFrom('1s', '6m', '20h').map((time) => (lobby) => lobby.wait(time)),
    fc
      .constantFrom('ready', 'changed', 'life', 'match', 'match-end', 'arriving', 'garbled')
      .map((type) => (lobby) => lobby.log({ type })),
    other.map((id) => (lobby) => lobby.join(id, id === '7')),
    other.map((id) => (lobby) => lobby.leave(id)),
  );
  const property = fc.property(fc.array(act, { maxLength: 40, size: 'max' }), (acts) => {
    const lobby = simulate({ admintimeout: 0, minuptime: 0 }).join('1001');
    for (const each of acts) each(lobby);
    expect(lobby.phase).toBe('running');
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
