// Runs in the guest. It takes requests from the second serial port and answers there, one JSON object a line.
import { execFile } from 'node:child_process';
import { createReadStream, openSync, readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const port = openSync('/dev/ttyS1', 'r+');
const answer = (message) => writeFileSync(port, `${JSON.stringify(message)}\n`);

function text(path) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return null;
  }
}

createInterface({ input: createReadStream('', { fd: port }) }).on('line', (line) => {
  const { id, script, paths } = JSON.parse(line);
  if (paths) return answer({ id, texts: paths.map(text) });
  const options = { env: { ...process.env, HOME: '/root' }, maxBuffer: 16 * 1024 ** 2 };
  execFile('bash', ['--norc', '-euo', 'pipefail', '-c', script], options, (error, stdout, stderr) =>
    answer({ id, code: error?.code ?? error?.signal ?? 0, stdout, stderr }),
  ).stdin.end();
});
answer({ id: 'ready' });
