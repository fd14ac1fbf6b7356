// Loaded into the soaked supervisor: on SIGWINCH, which lobbyring does not use, it writes what is still in use after a collection.
import { existsSync, openSync, readdirSync, readFileSync, readlinkSync, renameSync, writeFileSync } from 'node:fs';

const leaks = [];

// Sent only by --sabotage.
process.on('SIGVTALRM', () => leaks.push(openSync('/dev/null'), Buffer.alloc(4 << 20)));

/** A socket's kind and addresses, since its number says nothing of who opened it. */
function describe(link) {
  const inode = /^socket:\[(\d+)/.exec(link)?.[1];
  for (const kind of inode ? ['udp', 'udp6', 'tcp', 'tcp6', 'unix'] : []) {
    const rows = readFileSync(`/proc/net/${kind}`, 'utf8').split('\n');
    const row = rows.map((text) => text.trim().split(/\s+/)).find((cells) => cells[kind === 'unix' ? 6 : 9] === inode);
    if (row) return `${kind}:${kind === 'unix' ? (row[7] ?? '') : row.slice(1, 3).join('>')}`;
  }
  return link;
}

process.on('SIGWINCH', () => {
  for (let pass = 0; pass < 3; pass++) globalThis.gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  // One of them is the listing's own, and has gone.
  const open = readdirSync('/proc/self/fd').filter((fd) => existsSync(`/proc/self/fd/${fd}`));
  const descriptors = open.map((fd) => describe(readlinkSync(`/proc/self/fd/${fd}`))).sort();
  writeFileSync('probe.new', JSON.stringify({ live: heapUsed + external, rss, descriptors }));
  renameSync('probe.new', 'probe.json');
});
