import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = join(ROOT, 'bin/lobbyring.js');

/** A directory that goes when the test ends, holding `files` (path to body). */
export function scratch(files = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'lobbyring-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  for (const [name, body] of Object.entries(files)) put(join(dir, name), body);
  return dir;
}

export function put(path, body) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, body);
}

/** A file's text, or undefined if it is missing. */
export function read(...path) {
  try {
    return readFileSync(join(...path), 'utf8');
  } catch {
    return undefined;
  }
}

/** Waits until `check` gives something truthy, and gives that. A check that throws is tried again. */
export async function until(check, limit = 60_000, every = 15) {
  const deadline = Date.now() + limit;
  for (;;) {
    let cause;
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`never held: ${check}`, { cause });
    await setTimeout(every);
  }
}

/** Zombies count as gone: a container's first process may never reap them. */
export function alive(pid) {
  const stat = read(`/proc/${pid}/stat`);
  return stat !== undefined && !/\) [ZX] /.test(stat);
}

export function kill(pid, signal = 'SIGKILL') {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

/**
 * Starts a program that is ended with the test. `exit` gives its code or signal; `stdout` and `stderr` grow.
 * It gets SIGQUIT, on which a supervisor stops its games at once, and SIGKILL if that does not end it.
 */
export function launch(program, args, { env = {}, input = undefined, ...options } = {}) {
  const child = spawn(program, args, { env: { ...process.env, ...env }, ...options });
  const result = { child, pid: child.pid, stdout: '', stderr: '', done: false, exit: undefined };
  for (const name of ['stdout', 'stderr']) {
    child[name]?.setEncoding('utf8').on('data', (text) => {
      result[name] += text;
    });
  }
  child.stdin?.on('error', () => {});
  if (input !== undefined) child.stdin.end(input);
  result.exit = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => {
      result.done = true;
      resolve(code ?? signal);
    });
  });
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') console.error(`${args.join(' ')}\n${result.stderr.slice(-4000)}`);
    child.kill('SIGQUIT');
    await until(() => result.done, 25_000).catch(() => child.kill('SIGKILL'));
  });
  return result;
}

/** Starts the built command line. */
export function start(args, options = {}) {
  return launch(process.execPath, [BIN, ...args], options);
}

/** Runs the built command line to its end. */
export async function run(args, options = {}) {
  const started = start(args, options);
  const code = await started.exit;
  return { code, stdout: started.stdout, stderr: started.stderr };
}
