// Loaded into the soaked supervisor: on SIGURG it writes how much memory is still in use after a collection.
import { writeFileSync } from 'node:fs';

process.on('SIGURG', () => {
  for (let pass = 0; pass < 3; pass++) globalThis.gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  writeFileSync('probe.json', JSON.stringify({ live: heapUsed + external, rss }));
});
