import { chmodSync, lstatSync, readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { makeDirectory } from '../../base/directories.ts';
import { concerning, orNothing, UserError, unlessMissing } from '../../base/errors.ts';
import { type Draft, draftFile, keeping, readTextFile } from '../../base/files.ts';
import {
  checkPlaceholders,
  isPlaceholder,
  PLACEHOLDER,
  type Placeholders,
  wordsIn,
} from '../../base/input/placeholders.ts';
import { MB } from '../../base/text/size.ts';
import { quote } from '../../base/text/terminal.ts';
import type { Game } from '../games/game.ts';
import { extensionOf, fillAs, fillWith, formatOf } from './file-formats.ts';
import { canMerge, MERGE, merged, withPlainMark } from './file-merge.ts';
import { type MemberConfig, placeholdersOf } from './lobby.ts';

/** The `files` setting: each target, and its template. */
export type Files = Record<string, string>;

const LARGEST_TEMPLATE = MB;
const LARGEST_TARGET = 16 * LARGEST_TEMPLATE;
const BACKUP = '.before-lobbyring';

const isText = (template: string): boolean => template.includes('\n') || wordsIn(template).some(isPlaceholder);
/** In Lua, `{word}` and `{{word}}` are tables. */
const keepsBraces = (target: string): boolean => extensionOf(target) === 'lua';

/** Text that is to stand in a template for `target` as it is. */
export const asLiteral = (target: string, text: string): string =>
  text.replace(PLACEHOLDER, (whole, literal?: string, word?: string) =>
    keepsBraces(target) && !isPlaceholder(literal ?? word ?? '') ? whole : `{${whole}}`,
  );

const about = <T>(target: string, work: () => T): T => concerning(`files: ${quote(target, 200)}:`, work);

function readTemplate(path: string): string {
  const text = concerning(`its template ${quote(path, 200)}:`, () =>
    readTextFile(path, LARGEST_TEMPLATE, '; if that is meant as the text itself, end it with \\n'),
  );
  // So that the result, written into a config, is not taken for a path.
  return isText(text) ? text : `${text}\n`;
}

/** Each target with its template's text, which is read from a file unless it stands in the config. */
export function loadFiles(files: Files, configDir: string): Files {
  const load = (target: string, template: string): string => {
    if (/(^|\/)\.{0,2}$|\p{Cc}/u.test(checkPlaceholders(target))) throw new UserError('should name a file');
    const text = isText(template) ? template : readTemplate(resolve(configDir, template));
    const plain = withPlainMark(text);
    const [key] =
      /^[ \t]*(?:\u00a0\s*[\w.-]+(?= *=)|[\w.-]+ *\u00a0)/m.exec(plain.startsWith(MERGE) ? plain : '') ?? [];
    if (key) throw new UserError(`its template has a no-break space beside ${quote(key.trim())}; type a plain one`);
    if (plain.startsWith(MERGE) && !canMerge(target)) {
      throw new UserError(
        "a file of this kind cannot be merged; remove the template's first line, and give all of the file",
      );
    }
    return keepsBraces(target) ? plain : checkPlaceholders(plain);
  };
  return Object.fromEntries(
    Object.entries(files).map(([target, text]) => [target, about(target, () => load(target, text))]),
  );
}

function pathOf(target: string, workdir: string, values: Placeholders): string {
  const path = fillWith(target, values, (value, word) => {
    if (word === 'dir' || !/^\.{0,2}$|[/\p{Cc}]/u.test(value)) return value;
    throw new UserError(
      "cannot be part of a file's name, as it is empty or holds a slash, a control character or only dots",
    );
  });
  return landingOf(resolve(workdir, path));
}

/** Where a write to `path` would land, though nothing may be there yet. A link that cannot be followed fails later. */
function landingOf(path: string): string {
  const real = orNothing(() => unlessMissing(() => realpathSync.native(path)) ?? '') ?? path;
  if (real !== '') return real;
  const dir = landingOf(dirname(path));
  const link = orNothing(() => readlinkSync(path));
  return link === undefined ? join(dir, basename(path)) : landingOf(resolve(dir, link));
}

/** The files that a lobby's `files` really write. */
export const targetsOf = (lobby: MemberConfig): string[] =>
  Object.keys(lobby.files).map((target) => pathOf(target, lobby.cwd, placeholdersOf(lobby)));

export function renderFiles(files: Files, workdir: string, values: Placeholders, game?: Game) {
  const holdsPassword = (template: string): boolean =>
    (['password', 'rconpassword'] as const).some((word) => values[word] && wordsIn(template).includes(word));
  return Object.entries(files).map(([target, template]) =>
    about(target, () => ({
      target,
      path: pathOf(target, workdir, values),
      text: fillAs(formatOf(target, game), template, values, keepsBraces(target) ? 'unknown' : undefined),
      secret: holdsPassword(template),
    })),
  );
}

/** Refuses lobbies that would write different text to one file. */
export function checkFiles(lobbies: readonly MemberConfig[]): void {
  const written = new Map<string, { id: number; text: string }>();
  for (const lobby of lobbies) {
    const { id } = lobby.ring;
    for (const { target, path, text } of renderFiles(lobby.files, lobby.cwd, placeholdersOf(lobby), lobby.game)) {
      const first = written.get(path) ?? { id, text };
      written.set(path, first);
      if (first.text === text) continue;
      const fault =
        first.id === id
          ? `another entry names ${path} too; remove one`
          : `lobbies ${first.id} and ${id} would write different text to ${path}; put {lobby} in its name or in workdir`;
      throw new UserError(`files: ${quote(target, 200)}: ${fault}`);
    }
  }
}

/** Writes the files for one start. None is replaced until all are ready. Throws a UserError. */
export function writeFiles(files: Files, workdir: string, values: Placeholders, game?: Game): void {
  const staged: { target: string; draft: Draft }[] = [];
  try {
    for (const { target, path, text, secret } of renderFiles(files, workdir, values, game)) {
      about(target, () => {
        const found = statSync(path, { throwIfNoEntry: false });
        if (found && !found.isFile()) throw new UserError(`${path} is not a regular file`);
        if (found && found.size > LARGEST_TARGET) throw new UserError(`${path} is larger than the limit of 16 MiB`);
        const stage = (to: string, data: Buffer, mode: number | undefined): void => {
          const how = { ...keeping(path), mode, staged: `${path}.${process.pid}.${staged.length}.lock` };
          staged.push({ target, draft: draftFile(to, data, how) });
        };
        const old = found && readFileSync(path);
        const bytes = merged(target, text, old);
        const mode = found ? found.mode & (secret ? 0o700 : 0o777) : secret ? 0o600 : undefined;
        const same = old?.equals(bytes);
        // Whatever the template holds, the copy may hold a password.
        const backup = lstatSync(path + BACKUP, { throwIfNoEntry: false });
        if (backup?.isFile() && backup.mode & 0o077) orNothing(() => chmodSync(path + BACKUP, 0o600));
        if (found && same && mode === (found.mode & 0o777)) return;
        makeDirectory(dirname(path));
        if (old && !same && !backup) stage(path + BACKUP, old, 0o600);
        stage(path, bytes, mode);
      });
    }
    for (const { target, draft } of staged) about(target, draft.commit);
  } finally {
    for (const { draft } of staged) draft.discard();
  }
}
