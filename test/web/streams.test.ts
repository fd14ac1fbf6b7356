import { expect, onTestFinished, test, vi } from 'vitest';
import { Feed, REST } from '../../src/tools/web/feed.ts';
import { STREAM_BUDGET } from '../../src/tools/web/streams.ts';
import { until } from '../support/harness.ts';
import { ask, dashboard, lobby, ring, stream } from './support.ts';

const open = async (url) => Number(/^lobbyring_event_streams (\d+)/m.exec((await ask(url, '/metrics')).body)[1]);

test('of 200 streams, one that never reads is sent a bounded amount however much happens', async () => {
  const { url, feed, set } = await dashboard(ring(lobby(1)));
  const all = await Promise.all(Array.from({ length: 200 }, (_, index) => stream(url, { deaf: index >= 10 })));
  await until(async () => (await open(url)) === 200);

  // Over 30 MB for each stream, if nothing bounded it.
  const wait = 'x'.repeat(16 * 1024);
  set(ring(lobby(1, { waits: [wait] })));
  for (let change = 0; change < 2000; change++) feed.emit('change');

  const late = await stream(url);
  set(ring(lobby(1, { arena: 'afterwards' })));
  await until(() => late.text.includes('afterwards'));
  for (const { socket } of all) socket.resume();
  await until(() => all.every(({ socket }) => socket.destroyed));
  const sizes = all.map(({ socket }) => socket.bytesRead);
  expect(Math.max(...sizes)).toBeGreaterThan(STREAM_BUDGET);
  expect(Math.max(...sizes)).toBeLessThan(STREAM_BUDGET + 2 * wait.length);
  await until(async () => (await open(url)) === 1);
});

test('a stream that the client closes is forgotten', async () => {
  const { url } = await dashboard(ring(lobby(1)));
  const { socket } = await stream(url);
  await until(async () => (await open(url)) === 1);
  socket.destroy();
  await until(async () => (await open(url)) === 0);
});

test('a stream that outlives its feed does not set it reading again', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const read = vi.fn(() => ring(lobby(1)));
  const feed = new Feed({ read, hasNewRecords: () => false, watch: () => ({ close() {} }) }, () => {});
  feed.close();
  vi.advanceTimersByTime(REST);
  expect(feed.current().status).toBeDefined();
  vi.advanceTimersByTime(REST);
  expect(read).toHaveBeenCalledOnce();
});
