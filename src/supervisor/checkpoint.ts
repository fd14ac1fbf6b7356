import { dirname, relative, resolve } from 'node:path';
import { UserError } from '../errors.ts';
import type { Json } from '../games/game.ts';
import type { LobbyState } from '../lobby/state.ts';
import type { Identity } from '../process/family.ts';
import { type Frame, readJournal } from '../records/journal.ts';
import type { ArchiveMark } from '../records/log-archive.ts';
import type { Filing } from '../records/match-files.ts';
import type { SavedInterpreter } from './log-interpreter.ts';

const JOURNAL_VERSION = 1;

/** What a run was started with. A later supervisor keeps to it, whatever the config says by then. */
export interface RunFacts {
  game: string;
  identity: Identity;
  since: number;
  session: string;
  logdir: string;
  debug: boolean;
  console: boolean;
  terminal: boolean;
}

export interface SavedRun extends RunFacts {
  lobby: LobbyState;
  machine: SavedInterpreter;
  log?: ArchiveMark;
  meter: Json;
}

/** A journal's first frame. This is a stored format: a change to it, or to any type in it, needs a new version. */
export interface Checkpoint {
  unwritten: Filing[];
  /** Marks the processes of the run, from before the first is started. */
  token?: string;
  run?: SavedRun;
}

export interface Recovered extends Checkpoint {
  frames: Frame[];
  /** Output was read after the journal stopped taking it. */
  gap: boolean;
}

function withDirs({ unwritten, token, run }: Checkpoint, map: (dir: string) => string): Checkpoint {
  return {
    unwritten: unwritten.map((filing) => ({ ...filing, dir: map(filing.dir) })),
    token,
    run: run && { ...run, logdir: run.logdir && map(run.logdir) },
  };
}

/** Directories are stored relative to the journal's own, so that a state directory can be moved or restored elsewhere. */
export function encodeCheckpoint(checkpoint: Checkpoint, runDir: string): string {
  return JSON.stringify({ version: JOURNAL_VERSION, ...withDirs(checkpoint, (dir) => relative(runDir, dir)) });
}

/** What the last supervisor left. 'damaged' is a journal that does not begin with a checkpoint. */
export function recover(path: string): Recovered | 'damaged' | undefined {
  const journal = readJournal(path);
  if (!journal) return undefined;
  const [first, ...frames] = journal.frames;
  let checkpoint: Checkpoint & { version: number };
  try {
    checkpoint = JSON.parse(first?.kind === 'checkpoint' ? first.body.toString() : '');
  } catch {
    return 'damaged';
  }
  if (checkpoint.version !== JOURNAL_VERSION) {
    throw new UserError(`${path} was written by a newer lobbyring (format ${checkpoint.version}); run that one`);
  }
  return { ...withDirs(checkpoint, (dir) => resolve(dirname(path), dir)), frames, gap: journal.gap };
}
