import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const STATE_OF = { '/ready': 'RequestReady', '/allocate': 'Allocated', '/shutdown': 'Shutdown' };

/**
 * A stand-in for Agones's sidecar and controller; it is not Agones. It keeps their documented rules: a call needs a
 * body, a state call is only queued and the latest one wins, `/ready` has no guard, Shutdown is final, each
 * allocation gets a stamp, and a counter must be declared and may not pass its capacity.
 */
export function standIn(port, { counters }) {
  const server = {
    object_meta: { name: 'lobby', annotations: {} },
    spec: { health: { period_seconds: 1 } },
    status: { state: 'Scheduled', counters: structuredClone(counters) },
  };
  const calls = [];
  const watchers = new Set();
  let queued;
  let allocations = 0;

  function publish() {
    for (const watcher of watchers) watcher.write(`${JSON.stringify({ result: server })}\n`);
  }

  function enter(state) {
    if (server.status.state === 'Shutdown') return;
    server.status.state = state;
    if (state === 'Allocated') server.object_meta.annotations['agones.dev/last-allocated'] = String(++allocations);
    publish();
    if (state === 'RequestReady') setTimeout(() => server.status.state === state && enter('Ready'), 30);
  }

  function answer(method, url, body) {
    const counter = server.status.counters[url.replace('/v1beta1/counters/', '')];
    if (method === 'GET') return url === '/gameserver' ? server : counter;
    if (method === 'PATCH') {
      const { count, capacity } = JSON.parse(body);
      if (!counter || Number(count) > Number(capacity)) return undefined;
      Object.assign(counter, { count: String(count), capacity: String(capacity) });
      publish();
      return counter;
    }
    if (body !== '{}' || !(url in STATE_OF || url === '/health')) return undefined;
    calls.push(url.slice(1));
    if (url !== '/health') {
      clearTimeout(queued);
      queued = setTimeout(enter, 30, STATE_OF[url]);
    }
    return {};
  }

  const http = createServer(async (request, response) => {
    if (request.url === '/watch/gameserver') {
      watchers.add(response.on('close', () => watchers.delete(response)));
      response.write(`${JSON.stringify({ result: server })}\n`);
      return;
    }
    const result = answer(request.method, request.url, await text(request).catch(() => '{}'));
    response.writeHead(result ? 200 : 500).end(JSON.stringify(result ?? { code: 2, message: 'refused' }));
  });

  return {
    calls: () => calls,
    async start(state = server.status.state) {
      if (state !== server.status.state) enter(state);
      await once(http.listen(port, '127.0.0.1'), 'listening');
    },
    /** What was queued is lost. */
    async stop() {
      clearTimeout(queued);
      const closed = new Promise((resolve) => http.close(resolve));
      http.closeAllConnections();
      await closed;
    },
    allocate: async () => enter('Allocated'),
  };
}
