// Preloaded into a process under test: its wall clock is ahead by the milliseconds in the file that CLOCK_FILE names.
// The kernel announces a real step, and whoever has just set a timer by the old time looks again. Nothing announces this
// one, so it falls only between two pieces of work.
const { readFileSync } = require('node:fs');

const real = Date.now;
let ahead;
Date.now = () => {
  if (ahead === undefined) {
    ahead = Number(readFileSync(process.env.CLOCK_FILE, 'utf8'));
    queueMicrotask(() => {
      ahead = undefined;
    });
  }
  return real() + ahead;
};
