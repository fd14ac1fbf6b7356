import { readFileSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { orNothing, UserError } from '../../base/errors.ts';
import { commandOf, processFacts, readLink } from './proc.ts';

// Most servers come with a start script. This tells the script's own processes from the game.

const SHELL = /^(?:a|ba|da|k|mk|z)?sh$|^busybox$/;
const FILTER = /^(?:tee|cat|e?grep|sed|[gm]?awk|tr|ts|logger|gzip|zstd|rotatelogs|cronolog|multilog|svlogd|s6-log)$/;
const ENDLESS_LOOP =
  /^[^#\n]*\b(?:while\s+(?:(?:\S*\/)?true|:|sleep \S+|[[(]+ *(?:1|true) *[\])]+)|until\s+false|for *\(\([ ;]*\)\))\s*[;\n]/m;
const LONGEST_SCRIPT = 256 * 1024;

export const isShell = (pid: number): boolean => SHELL.test(basename(readLink(pid, 'exe')));

/** It passes on what the game prints. It ends when that does, and a game that outlived it would die of SIGPIPE. */
export function isFilter(pid: number): boolean {
  return FILTER.test(processFacts(pid)?.name ?? '') && readLink(pid, 'fd/0').startsWith('pipe:');
}

export const mayBeGame = (pid: number): boolean => !isFilter(pid) && processFacts(pid)?.name !== 'sleep';

/** False for what only waits to be ended once its game has: a loop that a stop has paused, a filter, a terminal's relay. */
export function mayWrite(pid: number): boolean {
  const facts = processFacts(pid);
  return !(facts?.paused && isShell(pid)) && facts?.name !== 'dd' && !isFilter(pid);
}

/** The shell code that a command line runs. Empty if it is not a script. */
export function scriptOf([program = '', ...args]: readonly string[], cwd: string): string {
  const read = (file: string): string =>
    orNothing(() => {
      const facts = statSync(resolve(cwd, file));
      return facts.isFile() && facts.size <= LONGEST_SCRIPT ? readFileSync(resolve(cwd, file), 'utf8') : '';
    }) ?? '';
  if (!SHELL.test(basename(program))) return /^#!.*/s.exec(read(program))?.[0] ?? '';
  const operand = args.find((word) => !word.startsWith('-')) ?? '';
  return args.slice(0, args.indexOf(operand)).some((word) => /^-\w*c/.test(word)) ? operand : read(operand);
}

/** Whether a shell runs `child` in the foreground, and has a `while true` to start it again. */
export function loopsOver(shell: number, child: number): boolean {
  if (!isShell(shell) || readLink(shell, 'fd/0') !== readLink(child, 'fd/0')) return false;
  // bash keeps its script at 255 and dash at 10, wherever the script has changed directory to.
  const held = [255, 10].map((fd) => scriptOf(['sh', readLink(shell, `fd/${fd}`)], '/'));
  return [scriptOf(commandOf(shell), readLink(shell, 'cwd')), ...held].some((text) => ENDLESS_LOOP.test(text));
}

const OWN_COMMAND = "the server's own command line";
const SESSION = `lobbyring keeps a game running by itself, and "lobbyring send" reaches its console`;
const CONTAINER = 'to keep the game in a container, run lobbyring inside that container';

/** Each takes the game, or its output, out of the supervisor's sight. */
const HIDERS = [
  { starts: /(tmux)(?: +-\S+(?: +[^-\s]\S*)?)*? +new(?:-session|-window|w)?\b/, advice: SESSION },
  { starts: /(screen) +(?!-(?:ls|list|wipe|r|x)\b)(?!.* -X )\S/, advice: SESSION },
  { starts: /((?:docker|podman)[ -]compose)\b.* (?:up|run|start)\b/, advice: CONTAINER },
  { starts: /((?:docker|podman) +(?:container +)?(?:run|start))\b/, advice: CONTAINER },
];

/** The cause and the cure, if a command or its script starts the game where it cannot be seen. */
export function hiddenGame(argv: readonly string[], cwd: string): string | undefined {
  const script = scriptOf(argv, cwd);
  const text = (script || argv.join(' ')).replace(/(?:^|\s)#.*/g, '').replaceAll('\\\n', ' ');
  const command = String.raw`(?:^|[;&|(]|\b(?:then|else|do)\s)\s*(?:(?:\S*/)?(?:exec|sudo|nohup|env) +)*(?:\S*/)?`;
  for (const { starts, advice } of HIDERS) {
    const name = new RegExp(command + starts.source, 'm').exec(text)?.[1];
    if (!name) continue;
    const [who, where] = script ? ['the start script', 'in its place'] : ['the command', 'as "command"'];
    return `${who} runs "${name}", which hides the game from lobbyring; write ${OWN_COMMAND} ${where} (${advice})`;
  }
  return undefined;
}

/** A script may run tmux for something else, and a container may pass on its game's output. This can never work. */
export function refuseHidden(argv: readonly string[]): void {
  const fault = /^(?:tmux|screen)$/.test(basename(argv[0] ?? '')) && hiddenGame(argv, '/');
  if (fault) throw new UserError(fault);
}
