import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseListen } from '../config/listen.ts';
import type { LobbyConfig } from '../config/lobby.ts';
import { fill } from '../config/placeholders.ts';
import { isWithin, makeDirectory } from '../directories.ts';
import { orNothing, UserError } from '../errors.ts';
import { findExecutable } from '../process/executable.ts';
import { RUN_VARIABLE } from '../process/family.ts';
import { type Command, GameProcess } from '../process/game-process.ts';
import { closeAll, closePipes, makePipes, type Pipes } from '../process/pipes.ts';

export function sessionOf({ game, session }: LobbyConfig): string {
  return game.launch?.session(session) ?? session;
}

function resolveCommand(config: LobbyConfig, words: readonly string[]): string[] {
  const { ring, game, capacity, password, cwd, env } = config;
  if (ring && isWithin(cwd, dirname(ring.dir))) orNothing(() => makeDirectory(cwd));
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new UserError(`workdir ${cwd} is not a directory`);
  const host = ring && process.getBuiltinModule('node:os').hostname();
  const values = {
    name: sessionOf(config),
    password,
    capacity,
    lobby: ring?.id,
    port: ring?.port,
    dir: ring?.dir,
    host,
  };
  // snap-gs had no placeholders, so a command line written for it is taken as it stands.
  const [program, ...args] = ring || !game.launch ? words.map((word) => fill(word, values)) : words;
  if (program === undefined)
    throw new UserError(`no program to run; give it with --exe, such as --exe=./server,--port,1234`);
  return [findExecutable(program, cwd, env.PATH ?? process.env.PATH), ...args];
}

/** The game's whole command line. Throws a UserError if its program cannot be found. */
export function gameCommand(config: LobbyConfig): string[] {
  const { game, exe, cwd, password, logdir, listen } = config;
  const argv = resolveCommand(config, exe.length === 0 && game.launch ? [game.launch.find(cwd)] : exe);
  const options = { session: sessionOf(config), password, records: logdir !== '', bind: parseListen(listen).bind };
  return [...argv, ...(game.launch?.args(options) ?? [])];
}

export interface Launched {
  process: GameProcess;
  pipes: Pipes;
}

/** Prepares and starts a game. Throws a UserError for what a second try cannot mend. */
export async function launch(
  config: LobbyConfig,
  runDir: string,
  token: string,
  cancel: AbortSignal,
): Promise<Launched> {
  const command = (argv: string[], more: NodeJS.ProcessEnv = {}): Command => ({
    argv,
    cwd: config.cwd,
    env: { ...process.env, ...config.env, ...more, [RUN_VARIABLE]: token },
  });
  if (config.prepare.length > 0) {
    const { prepare } = await import('../process/prepare.ts');
    await prepare(command(resolveCommand(config, config.prepare)), token, config.preparetimeout, cancel);
  }
  const argv = gameCommand(config);
  let preload: Record<string, string> = {};
  if (parseListen(config.listen).rewrite) {
    const { shimEnvironment } = await import('../process/shim.ts');
    preload = await shimEnvironment(config.listen, command(argv).env, { program: argv[0] ?? '', cwd: config.cwd });
  }
  cancel.throwIfAborted();
  const [pipes, { stdio, wrap }] = await makePipes(runDir, config.game);
  try {
    return {
      process: await GameProcess.spawn(command(wrap(argv), preload), stdio, { token, output: join(runDir, 'stdout') }),
      pipes,
    };
  } catch (error) {
    closePipes(pipes);
    throw error;
  } finally {
    closeAll(stdio);
  }
}
