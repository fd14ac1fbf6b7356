import { randomBytes } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { constants, deflateRawSync, gzipSync, inflateRawSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { LogArchive } from '../../src/io/records/log-archive.ts';
import { linePrefix } from '../../src/io/records/log-lines.ts';
import { LogReader } from '../../src/io/records/log-reader.ts';
import { read, scratch } from '../support/harness.ts';
import { filesIn, gunzip } from '../support/record-files.ts';

const open = (logdir, start = 0, mark = undefined) =>
  new LogArchive({ logdir, session: 's', logsize: 4096, logcap: 10_000 }, start, mark);
const write = (archive, text) => archive.write(Buffer.from(text), Buffer.from(text));
const NAME = '1970-01-01T00_00_00Z-lobby.log.gz';

test('the line format', () => {
  expect([linePrefix('stdout', 401), linePrefix('stderr', 12_345_678)]).toEqual([
    '1> 0.401000000000s ',
    '2> 12345.67800000s ',
  ]);
});

test('an open log is one whole gzip member after every write', () => {
  const dir = scratch();
  const archive = open(dir);
  let all = '';
  for (let line = 0; line < 300; line++) {
    all += `the same words again, ${line}\n`;
    write(archive, `the same words again, ${line}\n`);
    expect(gunzip(dir, `${NAME}.lock`)).toBe(all);
  }
  archive.finish();
  expect(inflateRawSync(readFileSync(join(dir, NAME)).subarray(10)).toString()).toBe(all);
});

test('going on from a mark repeats no line', () => {
  const dir = scratch();
  const first = open(dir);
  write(first, 'kept\n');
  const { mark } = first;
  write(first, 'replayed\n');
  first.release();
  const second = open(dir, 0, mark);
  write(second, 'replayed\n');
  second.finish();
  expect([gunzip(dir, NAME), read(dir, 'lobby.log')]).toEqual(['kept\nreplayed\n', 'kept\nreplayed\n']);
});

test('runs in one second keep separate files, a crashed one too, and a reader follows through them all', () => {
  const dir = scratch();
  const reader = new LogReader(dir);
  for (let run = 1; run <= 11; run++) {
    const archive = open(dir, run);
    for (const line of [`run ${run} begins\n`, `run ${run} ends\n`]) {
      write(archive, line);
      expect(reader.read()).toBe(line);
    }
    archive[run === 2 ? 'release' : 'finish']();
  }
  expect([filesIn(dir, '.log.gz').length, filesIn(dir, '.lock')]).toEqual([11, []]);
});

test('a log that a power cut has damaged is read as far as it goes, and so is the next', () => {
  const dir = scratch();
  const first = open(dir);
  write(first, 'before\n');
  const { end } = first.mark;
  write(first, 'never reached the disk\n');
  first.release();
  const path = join(dir, `${NAME}.lock`);
  writeFileSync(path, readFileSync(path).fill(0, end));
  const second = open(dir, 1000);
  write(second, 'after\n');
  const reader = new LogReader(dir, 1);
  expect([reader.read(), reader.read()]).toEqual(['before\nafter\n', '']);
  second.finish();
});

test('logs rotate and are capped, oldest first, and no record is touched', () => {
  const dir = scratch({ '1970-01-01T00_00_00Z-match.json.gz': randomBytes(50_000) });
  const archive = open(dir);
  for (let second = 1; second <= 20; second++) {
    write(archive, `${randomBytes(3000).toString('hex')}\n`);
    expect(archive.full).toBe(true);
    archive.rotate(second * 1000);
  }
  archive.finish();
  const logs = filesIn(dir, '.log.gz');
  expect(logs.at(-1)).toBe('1970-01-01T00_00_19Z-lobby.log.gz');
  expect(logs.reduce((sum, name) => sum + statSync(join(dir, name)).size, 0)).toBeLessThanOrEqual(10_000);
  expect(filesIn(dir, '.json.gz')).toHaveLength(1);
});

test("the cap neither counts nor deletes another program's logs, and still takes those of our earlier runs", () => {
  const text = randomBytes(20_000);
  // Go's gzip, as in snap-gs: no system in the header, and an empty stored block at the end.
  const byGo = Buffer.concat([
    Buffer.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255),
    deflateRawSync(text, { finishFlush: constants.Z_SYNC_FLUSH }),
    Buffer.of(1, 0, 0, 0xff, 0xff),
    gzipSync(text).subarray(-8),
  ]);
  const others = {
    '1970-01-01T00_00_01Z-lobby.log.gz': byGo,
    '1970-01-01T00_00_02Z-lobby.log.gz': gzipSync(text),
    '1970-01-01T00_00_03Z-lobby.log.gz': 'x',
    '1970-01-01T00_00_59Z-lobby.log.gz': byGo,
  };
  const dir = scratch(others);
  for (let second = 10; second < 15; second++) {
    const archive = open(dir, second * 1000);
    write(archive, `${randomBytes(4000).toString('hex')}\n`);
    archive.finish();
  }
  const own = ['13', '14'].map((second) => `1970-01-01T00_00_${second}Z-lobby.log.gz`);
  expect(filesIn(dir, '.log.gz')).toEqual([...Object.keys(others), ...own].sort());
});
