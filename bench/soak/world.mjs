// The world of a simulated game, in its working directory. It is two files, which a save writes where they lie, one after
// the other, as real games do. Each save has an id, and the ledger says which were loaded and written.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

export const PARTS = ['world/level', 'world/players'];
/** Between the two files of a save, in ms. */
const TORN_FOR = 30;
const AUTOSAVE = 700;
/** A save that the game decides on is put off with less room than this. One that it is told to make is not. */
export const AUTOSAVE_ROOM = 1 << 20;

const textOf = (id) => `${id}\n`.repeat(200);

/** The id of the save that is in these parts, laid end to end. Otherwise "blank" or "torn". */
export function idOf(text) {
  const [id] = text.split('\n');
  return text === '' ? 'blank' : text === textOf(id).repeat(PARTS.length) ? id : 'torn';
}

export function worldIn(dir, name = 'world') {
  const paths = PARTS.map((part) => join(dir, part.replace('world', name)));
  return idOf(paths.map((path) => (existsSync(path) ? readFileSync(path, 'utf8') : '')).join(''));
}

export function freeIn(dir) {
  const { bavail, bsize } = statfsSync(dir);
  return bavail * bsize;
}

/** Loads the world, and takes the console and SIGTERM. Gives the function by which a player changes the world. */
export function openWorld({ note, print, kick }) {
  const [, build, kind] = /build (\d+) is (\w+)/.exec(readFileSync('server.jar', 'latin1'));
  const loaded = worldIn('.');
  let [changed, saving] = [false, true];

  function save() {
    const id = randomUUID();
    note({ saving: id });
    try {
      writeFileSync(PARTS[0], '');
      writeFileSync('scratch', Buffer.alloc(64 << 10));
      writeFileSync(PARTS[0], textOf(id));
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, TORN_FOR);
      writeFileSync(PARTS[1], textOf(id));
      note({ saved: id });
      changed = false;
    } catch (error) {
      note({ failedSave: error.code });
    }
    rmSync('scratch', { force: true });
  }

  function stop() {
    save();
    process.exit(0);
  }

  function autosave(on) {
    saving = on;
    note({ autosave: on });
  }

  process.on('SIGTERM', stop);
  note({ loaded, build: Number(build), kind });
  mkdirSync('world', { recursive: true });
  if (kind === 'broken') {
    writeFileSync(PARTS[0], 'half converted');
    process.exit(1);
  }
  if (loaded === 'blank') save();

  const commands = {
    stop,
    kick,
    'save-off': () => autosave(false),
    'save-on': () => autosave(true),
    'save-all'() {
      save();
      print('saved');
    },
  };
  createInterface(process.stdin).on('line', (line) => {
    const [word, argument] = line.split(' ');
    commands[word]?.(argument);
  });
  setInterval(() => changed && saving && freeIn('.') >= AUTOSAVE_ROOM && save(), AUTOSAVE);
  return (name) => {
    if (!changed) note({ changedBy: name });
    changed = true;
  };
}
