import { execFile } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod, readFile, realpath, rename, rm, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { makeDirectory } from '../../base/directories.ts';
import { describeError, errorCode, UserError } from '../../base/errors.ts';
import { MINUTE } from '../../base/text/duration.ts';
import { packagePath } from '../../package.ts';
import { parseListen } from '../../setup/config/listen.ts';
import { cacheDirectory } from './environment.ts';
import { checkPreloadable } from './preloadable.ts';

const execute = promisify(execFile);

/** The libraries in `shim/`. */
type Shim = 'rewrite' | 'handover';

const FLAGS = ['-std=gnu11', '-O2', '-shared', '-fPIC', '-pthread'];

/** Lobbies that start together share one run of the compiler. */
const compiling = new Map<string, Promise<void>>();

/**
 * The variables that make a game rewrite its address, to be added to its environment `env`.
 * With `game`, a program that would ignore them is refused.
 */
export async function shimEnvironment(
  listen: readonly string[],
  env: NodeJS.ProcessEnv,
  game?: Program,
): Promise<Record<string, string>> {
  const { rewrite } = parseListen(listen);
  if (!rewrite) return {};
  const variables = { LOBBYRING_SHIM_FROM: rewrite.from, LOBBYRING_SHIM_TO: rewrite.to };
  try {
    const prebuilt = env.LOBBYRING_SHIM || process.env.LOBBYRING_SHIM;
    if (!prebuilt) return await preload(await buildShim(await privateCache()), variables, env, game);
    return await preload(
      resolve(prebuilt),
      variables,
      env,
      game,
      'run "lobbyring install" again, or unset LOBBYRING_SHIM',
    );
  } catch (error) {
    throw new UserError(`listen: the game's address cannot be rewritten: ${describeError(error)}`);
  }
}

/** The variables that let a game be handed the connections that wait at its port. Throws the reason if it cannot be. */
export async function handoverEnvironment(
  runDir: string,
  port: number,
  env: NodeJS.ProcessEnv,
  game: Program,
): Promise<Record<string, string>> {
  const variables = { LOBBYRING_HANDOVER_DIR: runDir, LOBBYRING_HANDOVER_PORT: String(port) };
  // An account that is only for games often has no home. The run directory is as private.
  const library = await buildShim(await privateCache().catch(() => runDir), 'handover');
  return preload(library, variables, env, game);
}

interface Program {
  program: string;
  cwd: string;
}

async function preload(
  library: string,
  variables: Record<string, string>,
  env: NodeJS.ProcessEnv,
  game?: Program,
  fix = 'delete it, or set XDG_CACHE_HOME to a directory that is not mounted noexec',
): Promise<Record<string, string>> {
  await checkLoads({ ...variables, LD_PRELOAD: library }, fix);
  if (game) await checkPreloadable(game.program, game.cwd, env.PATH, library);
  // Ours goes first, so that it sees each call even if another library does not pass its calls on.
  return { ...variables, LD_PRELOAD: env.LD_PRELOAD ? `${library}:${env.LD_PRELOAD}` : library };
}

/** Compiles a library into `dir` unless it is there already, and gives its path. */
export async function buildShim(dir: string, shim: Shim = 'rewrite'): Promise<string> {
  const source = packagePath(`shim/${shim}.c`);
  const version = createHash('sha256').update(await readFile(source));
  const library = resolve(dir, `${shim}-${process.arch}-${version.update(FLAGS.join()).digest('hex').slice(0, 16)}.so`);
  if (/[ :$]/.test(library)) {
    throw new UserError(`LD_PRELOAD cannot name ${library}; use a directory with no space, colon or $`);
  }
  if (existsSync(library)) return library;
  makeCache(dir, 0o755);
  const job = compiling.get(library) ?? compile(source, library).finally(() => compiling.delete(library));
  compiling.set(library, job);
  await job;
  return library;
}

async function compile(source: string, library: string): Promise<void> {
  const staged = `${library}.${randomUUID()}`;
  try {
    await execute('cc', [...FLAGS, '-o', staged, source, '-ldl'], { timeout: 5 * MINUTE });
    await chmod(staged, 0o644);
    await rename(staged, library);
  } catch (error) {
    await rm(staged, { force: true });
    const cause = errorCode(error) === 'ENOENT' ? 'there is no "cc" on the PATH' : describeError(error).trim();
    throw new UserError(
      `the library that lobbyring preloads needs a C compiler and the C library's headers (on Debian: apt install gcc libc6-dev): ${cause}`,
    );
  }
}

/** What lies here runs inside the game, so nobody else may be able to put it there. */
async function privateCache(): Promise<string> {
  const dir = cacheDirectory();
  makeCache(dir, 0o700);
  const { uid, mode } = await stat(dir);
  if (uid !== process.geteuid?.() || mode & 0o022) {
    throw new UserError(`another user can write to ${dir}; remove it, or set XDG_CACHE_HOME`);
  }
  return dir;
}

function makeCache(dir: string, mode: number): void {
  try {
    makeDirectory(dir, mode);
  } catch (error) {
    throw new UserError(
      `cannot make ${dir} for the library that lobbyring preloads: ${describeError(error)}; set XDG_CACHE_HOME`,
    );
  }
}

/** The loader only warns of a library that it cannot preload, and runs the program without it. So try it first. */
async function checkLoads(variables: { LD_PRELOAD: string }, fix: string): Promise<void> {
  const library = variables.LD_PRELOAD;
  try {
    const file = await realpath(library);
    const { stdout, stderr } = await execute('/bin/cat', ['/proc/self/maps'], { env: variables });
    // On a noexec mount the loader leaves the file mapped, though not as code.
    const loaded = stdout.split('\n').some((line) => line.includes(' r-xp ') && line.endsWith(file));
    if (!loaded) throw new Error(stderr.trim());
  } catch (error) {
    throw new UserError(`cannot preload ${library}: ${describeError(error)}; ${fix}`);
  }
}
