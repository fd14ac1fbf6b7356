// Preloaded into a process under test: its wall clock is ahead by the milliseconds in the file that CLOCK_FILE names.
const { readFileSync } = require('node:fs');

const real = Date.now;
Date.now = () => real() + Number(readFileSync(process.env.CLOCK_FILE, 'utf8'));
