import { describe, expect, test } from 'vitest';
import { longestStop, stopFault } from '../../src/core/lobby/ladder.ts';
import { withSaving } from '../../src/core/lobby/saving.ts';
import { nextDeadline } from '../../src/core/lobby/step.ts';
import { diskWith, isCramped } from '../../src/core/world/room.ts';
import { simulate } from './simulation.ts';

const of = (lobby, type) => lobby.effects.filter((effect) => effect.type === type);
const rungs = (lobby) => of(lobby, 'climb').map(({ rung }) => rung);
const told = (lobby) => of(lobby, 'warn').map(({ text }) => text);

function cramp(lobby, cramped = true) {
  lobby.state.phase.run.cramped = cramped;
  return lobby;
}

describe('a game that is at a save which was asked for', () => {
  function saving(lobby, on = true) {
    lobby.state = withSaving(lobby.state, on, lobby.now);
    return lobby.send({ type: 'tick' });
  }

  test.each([
    ['an order', (lobby) => lobby.order('down')],
    ['a forced one', (lobby) => lobby.order('forcedown')],
    ['sleep', (lobby) => lobby.wait('30s')],
    ['a reboot', (lobby) => lobby.send({ type: 'signal', signal: 'halt' })],
  ])('gets no signal for %s until it has saved', (_, stop) => {
    const lobby = stop(saving(simulate({ grace: 60_000, sleep: 20_000 }))).wait('20s');
    expect(rungs(lobby)).toEqual([]);
    expect(rungs(saving(lobby, false))).toEqual(['terminate']);
  });

  test('gets it after its grace if it never says so', () => {
    const lobby = saving(simulate({ grace: 60_000 })).order('down');
    expect([rungs(lobby.wait('59s')), lobby.report.waits[0]]).toEqual([[], 'down waits: the game is saving']);
    expect(rungs(lobby.wait('1s'))).toEqual(['terminate']);
  });

  test('keeps a player who joins meanwhile', () => {
    expect(rungs(saving(saving(simulate()).order('down').join(), false).wait('1m'))).toEqual([]);
  });

  test('gets a stop command at once', () => {
    expect(rungs(saving(simulate({ firstRung: 'ask' })).order('down'))).toEqual(['ask']);
  });
});

describe('a game that still writes', () => {
  const writeFor = (lobby, seconds) => {
    for (let second = 0; second < seconds; second += 5) lobby.wait('5s').send({ type: 'writing' });
    return lobby;
  };

  test('gets no signal until it has been still for 10 s', () => {
    const lobby = writeFor(simulate({ firstRung: 'ask' }).order('down'), 120);
    expect([rungs(lobby), lobby.report.waits[0]]).toEqual([
      ['ask'],
      expect.stringContaining('more time while it writes'),
    ]);
    expect(rungs(lobby.wait('10s'))).toEqual(['ask', 'terminate']);
    expect(rungs(writeFor(lobby, 60))).toEqual(['ask', 'terminate']);
    expect(rungs(lobby.wait('10s'))).toEqual(['ask', 'terminate', 'kill']);
  });

  test('is killed and given up within the time that service managers are told of', () => {
    const lobby = writeFor(simulate({ firstRung: 'ask' }).order('down'), 605);
    expect(rungs(lobby)).toEqual(['ask']);
    writeFor(lobby, longestStop(10_000) / 1000 - 605);
    expect([rungs(lobby).slice(0, 3), of(lobby, 'abandon').length]).toEqual([['ask', 'terminate', 'kill'], 1]);
  });
});

describe.each(['ask', 'terminate'])('a game that does not heed %s, and lets a player in,', (firstRung) => {
  const joined = (order) => simulate({ firstRung }).order(order).wait('5s').join();

  test('gets no signal until they have left', () => {
    const lobby = joined('down').wait('10m');
    expect([lobby.phase, rungs(lobby), of(lobby, 'call-off').length]).toEqual(['running', [firstRung], 1]);
    expect(rungs(lobby.leave())).toEqual([firstRung, firstRung]);
    expect(rungs(lobby.wait('21s'))).toContain('kill');
  });

  test.each([
    ['the stop is forced', () => joined('forcedown')],
    ['they have left again', () => joined('down').leave()],
    ['the game has said that it is of no more use', () => simulate({ firstRung }).log({ type: 'fatal' }).join()],
    ['the game hangs', () => simulate({ firstRung, query: 'a2s', hangtimeout: 60_000 }).reply(0).join().wait('95s')],
    ['an admin has idled too long', () => simulate({ firstRung }).join().wait('15m')],
  ])('is killed all the same if %s', (_, stopping) => {
    expect(rungs(stopping().wait('21s'))).toContain('kill');
  });
});

test.each([
  [{ code: 0 }, undefined],
  [{ code: 1 }, undefined],
  [{ code: 143 }, undefined],
  [{ code: 137 }, 'was ended by SIGKILL while it was stopping'],
  [{ signal: 'SIGSEGV' }, 'was ended by SIGSEGV while it was stopping'],
  [{ killed: true }, 'was killed, as it did not stop in time'],
  [{ code: 0, diskFull: true }, 'stopped on a full disk'],
])('a stop that ends with %j: %s', (ending, fault) => {
  expect(stopFault({ code: null, signal: null, killed: false, diskFull: false, ...ending })).toBe(fault);
});

describe('with no room to save', () => {
  test.each([
    ['down', (lobby) => lobby.order('down')],
    ['restart', (lobby) => lobby.order('restart')],
    ['a hold', (lobby) => lobby.controls({ hold: { why: 'maintenance', at: lobby.now } })],
    ['a neighbour', (lobby) => lobby.peer({ up: true, idle: lobby.now })],
    ['quit', (lobby) => lobby.signal('drain')],
    ['sleep', (lobby) => lobby.send({ type: 'rules', rules: { sleep: 1000 } })],
    ['the empty timeout', (lobby) => lobby.send({ type: 'rules', rules: { timeout: 1000 } })],
    ['the admin timeout', (lobby) => lobby.join()],
  ])('%s waits, says so, and goes ahead once there is', (_, ask) => {
    const lobby = ask(cramp(simulate())).send({ type: 'tick' }).wait('20m');
    expect([lobby.phase, lobby.report.waits[0]]).toEqual([
      'running',
      expect.stringContaining('has room for the game to save'),
    ]);
    expect(nextDeadline(lobby.state, lobby.now)).toBeLessThanOrEqual(lobby.now + 3000);
    expect(cramp(lobby, false).send({ type: 'tick' }).phase).toBe('stopping');
  });

  test.each([
    ['--force', (lobby) => lobby.order('forcerestart')],
    ['--within', (lobby) => lobby.order('down', { within: 60_000 }).wait('63s')],
    ['draintimeout', (lobby) => lobby.signal('drain').wait('30m3s')],
    ['a shutdown', (lobby) => lobby.signal('halt').wait('13s')],
  ])('%s goes ahead', (_, force) => {
    expect(rungs(force(cramp(simulate())))[0]).toBe('terminate');
  });

  test('an idle lobby wakes no more often', () => {
    const [roomy, cramped] = [simulate({ sleep: 3e6 }), cramp(simulate({ sleep: 3e6 }))];
    expect(nextDeadline(cramped.state, cramped.now)).toBe(nextDeadline(roomy.state, roomy.now));
  });

  test('the warning comes before the room has gone, on any disk', () => {
    const GB = 2 ** 30;
    for (const [total, world] of [[100 * GB, { size: 5 * GB, largest: GB }], [20 * GB], [GB / 64]]) {
      const { needed } = diskWith(total, total, world);
      const last = diskWith(needed * 1.2, total, world);
      expect([diskWith(total / 2, total, world).low, last.low, isCramped(last)]).toEqual([false, true, false]);
      expect(isCramped(diskWith(needed - 1, total, world))).toBe(true);
    }
  });
});

describe('before a freeze', () => {
  const kinds = (lobby) => lobby.effects.map(({ type }) => type).filter((type) => /save|freeze|thaw/.test(type));
  const empty = () => simulate({ saves: true, freeze: 60_000 });

  test('the game saves, once each time that it has emptied', () => {
    const lobby = empty().wait('5m');
    expect(kinds(lobby)).toEqual(['save']);
    expect(kinds(lobby.send({ type: 'saved' }).wait('90m'))).toEqual(['save', 'freeze', 'thaw', 'freeze']);
    expect(kinds(lobby.join().leave().wait('1m')).slice(4)).toEqual(['thaw', 'save']);
  });

  test('a player who comes during the save is not frozen, and a save that never ends is not waited for', () => {
    expect(kinds(empty().wait('1m').join().send({ type: 'saved' }).wait('5m'))).toEqual(['save']);
    expect(kinds(empty().wait('11m'))).toEqual(['save', 'freeze']);
  });

  test('it does not save with no room', () => {
    expect(kinds(cramp(empty()).wait('2m'))).toEqual(['freeze']);
  });
});

describe('players are told', () => {
  test('of a drain, down to its limit', () => {
    expect(told(simulate({ admintimeout: 0 }).join().signal('drain').wait('31m'))).toEqual(
      ['30 minutes', '10 minutes', '5 minutes', '1 minute', '10 seconds'].map(
        (left) => `This server closes in ${left}.`,
      ),
    );
    expect(told(simulate({ draintimeout: 0 }).join().signal('drain'))).toEqual([
      'This server closes when everyone has left.',
    ]);
  });

  test.each([false, true])(
    'of a shutdown, which saves at once and stops in 10 s (draining already: %s)',
    (draining) => {
      const lobby = simulate({ saves: true }).join().match();
      if (draining) lobby.signal('drain');
      lobby.signal('halt');
      expect([told(lobby).at(-1), of(lobby, 'save').length, lobby.phase]).toEqual([
        'This server closes in 10 seconds.',
        1,
        'running',
      ]);
      expect([lobby.wait('10s').phase, lobby.code]).toEqual(['stopping', 0]);
    },
  );
});

test('a start that is cancelled interrupts its prepare only when the stop is forced', () => {
  const launching = () => simulate({ prepares: true }, { ready: false });
  const types = (lobby) => lobby.effects.map(({ type }) => type);
  expect(types(launching().order('down').wait('5h'))).toEqual(['cancel']);
  expect(types(launching().order('forcedown'))).toEqual(['cancel', 'interrupt']);
  expect(types(launching().order('down').order('forcedown').wait('1h'))).toEqual(['cancel', 'interrupt']);
  const drained = launching().signal('drain').wait('29m');
  expect([types(drained), drained.report.waits[0]]).toEqual([
    ['cancel'],
    expect.stringContaining('prepare may finish first'),
  ]);
  expect(types(drained.wait('1m'))).toEqual(['cancel', 'interrupt']);
});
