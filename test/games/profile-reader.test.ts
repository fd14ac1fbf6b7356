import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { describeEvent } from '../../src/games/describe.ts';
import { gameFromProfile, loadGame } from '../../src/games/load.ts';

/** Gives a function from a line to its events, described. */
function reading(game) {
  const reader = (typeof game === 'string' ? loadGame(game, '.') : game).reader({ session: '' });
  const read = (line) => reader.read('stdout', line)?.map(describeEvent).join('; ');
  return Object.assign(read, { reader });
}

function withRules(rules, keys = {}) {
  const base = [
    ['ready', 'up'],
    ['join', 'in (?<name>.+)'],
    ['leave', 'out (?<name>.+)'],
  ];
  return gameFromProfile({ ...keys, rule: [...rules, ...base].map(([means, pattern]) => ({ means, pattern })) }, 'g');
}

describe('the engine', () => {
  test('anchors a pattern at both ends, around its alternatives too', () => {
    const read = reading(withRules([['fatal', 'a|b']]));
    expect(['a', 'b \t', 'ax', 'xb'].map(read)).toEqual(['fatal', 'fatal', undefined, undefined]);
  });

  test('reads only its streams, and a terminal as stdout', () => {
    expect(reading(withRules([], { streams: 'stderr' }))('up')).toBeUndefined();
    expect(reading(withRules([], { streams: 'stderr', terminal: true }))('\x1b[2K\rup')).toBe('ready');
  });

  test('knows an ignored line, and leaves out only an omitted one', () => {
    const read = reading(
      withRules([
        ['ignore', 'a'],
        ['omit', 'b'],
      ]),
    );
    expect(['a', 'b', 'c'].map(read)).toEqual(['', '', undefined]);
    expect(['a', 'b', 'c'].map((line) => read.reader.omits('stdout', line))).toEqual([false, true, false]);
  });

  test('tells a repeated leave from that of a stranger', () => {
    const read = reading(withRules([]));
    read('in a');
    expect(['out a', 'out a', 'out b'].map(read)).toEqual(['leave id=a', 'leave id=a repeat=true', 'leave id=b']);
  });

  test('remembers everyone who is in, and a bounded number who have left', () => {
    const read = reading(withRules([]));
    for (let n = 0; n < 100; n++) read(`in stays${n}`);
    for (let n = 0; n < 2000; n++) for (const verb of ['in', 'out']) read(`${verb} passes${n}`);
    expect(read.reader.save().roster.players).toHaveLength(164);
  });

  test('is not stalled by a pattern that backtracks without end', () => {
    // As the command line does.
    process
      .getBuiltinModule('node:v8')
      .setFlagsFromString('--enable-experimental-regexp_engine-on-excessive-backtracks');
    const read = reading(withRules([['life', '(?:\\w+ ?)+ waves']]));
    expect([read(`${'aaaa '.repeat(400)}!`), read('a b waves')]).toEqual([undefined, 'life']);
  });

  test('matches no line past its limit', () => {
    const read = reading(withRules([]));
    expect([read(`in ${'a'.repeat(8189)}`)?.slice(0, 4), read(`in ${'a'.repeat(8190)}`)]).toEqual(['join', undefined]);
  });
});

describe('quake3', () => {
  const enter = (read, id, name, rest = 't\\0') => {
    read(`ClientUserinfoChanged: ${id} n\\${name}\\${rest}`);
    return read(`ClientConnect: ${id}`);
  };

  test('a name with " killed " in it is not split', () => {
    const read = reading('quake3');
    enter(read, 0, 'a killed b');
    enter(read, 1, 'c');
    expect(read('Kill: 0 1 3: a killed b killed c by MOD_X')).toContain(
      'shooterName="a killed b" shooterIsBot=false enemyName=c',
    );
  });

  test('namesakes are no suicide, and a slot is no id', () => {
    const read = reading('quake3');
    expect(read('Kill: 0 1 3: a killed a by MOD_X')).toBe('kill shooterName=a enemyName=a weapon=MOD_X; life');
    expect(read('Kill: 0 0 3: a killed a by MOD_X')).toContain('suicide=true');
  });

  test('a rocket that lands after its owner left is no sign of life', () => {
    const read = reading('quake3');
    enter(read, 0, 'a');
    read('ClientDisconnect: 0');
    expect(read('Kill: 0 1 6: a killed b by MOD_ROCKET')).not.toContain('life');
  });

  test("a human who takes a bot's slot is a human", () => {
    const read = reading('quake3');
    expect(enter(read, 0, 'Sarge', 't\\0\\skill\\ 5.00')).toContain('bot=true');
    read('ClientDisconnect: 0');
    expect(read('ClientConnect: 0')).toBe('join id=0 bot=false');
  });

  test("in a games.log, a bot's details follow its join", () => {
    const read = reading('quake3');
    read('  0:01 ClientConnect: 0');
    expect(read('  0:01 ClientUserinfoChanged: 0 n\\Sarge\\t\\0\\skill\\ 5.00')).toBe('join id=0 bot=true name=Sarge');
  });

  test('a match ends with its last score, though a spectator has none', () => {
    const read = reading('quake3');
    enter(read, 0, 'a');
    enter(read, 1, 'watcher', 't\\3\\model\\sarge');
    expect(read('Exit: Timelimit hit.')).toBe('');
    expect(read('score: 2  ping: 0  client: 0 a')).toBe('score name=a isBot=false score=2; match-end');
  });

  test('or with the first line that is no score', () => {
    const read = reading('quake3');
    enter(read, 0, 'a');
    read('Exit: Capturelimit hit.');
    expect(['red:8  blue:6', 'anything'].map(read)).toEqual(['score team0Score=8 team1Score=6', 'match-end']);
  });

  test("kills are timed by a games.log's clock", () => {
    const read = reading('quake3');
    read(' 99:30 InitGame: \\mapname\\q3dm17');
    expect(read('100:45 Kill: 1022 2 22: <world> killed a by MOD_FALLING')).toContain('killTime=75');
  });

  test("a date in the log is the host's local time", () => {
    vi.stubEnv('TZ', 'Asia/Tokyo');
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(reading('quake3')('InitGame: \\g_timestamp\\2026-12-25 17:22:51')).toContain('at=2026-12-25T08:22:51Z');
  });
});

test('factorio ties nobody to a peer when two could be theirs', () => {
  const read = reading('factorio');
  const info = (text) => read(`  9.000 Info Server.cpp:1: updateTick(9) ${text}`);
  for (const peer of [1, 2]) info(`received stateChanged peerID(${peer}) oldState(Waiting) newState(InGame)`);
  for (const name of ['a', 'b']) read(`2026-03-04 18:01:05 [JOIN] ${name} joined the game`);
  expect([info('removing peer(1).'), info('removing peer(2).')]).toEqual(['', '']);
});

test('ddnet leaves the rcon password out of the logs', () => {
  const line = "2026-12-25 17:21:02 I server: | rcon password: 'ZFmpWE' |";
  expect(reading('ddnet').reader.omits('stdout', line)).toBe(true);
});
