import { createHash } from 'node:crypto';
import {
  appendFileSync,
  chmodSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import * as v from 'valibot';
import { isThere, isWithin, makeDirectory, syncDirectory } from '../../base/directories.ts';
import { describeError, orNothing, UserError, unlessMissing } from '../../base/errors.ts';
import { readStored } from '../../base/files.ts';
import { formatSize } from '../../base/text/size.ts';
import { lastOfSeries, type Present } from '../../core/world/versions.ts';
import { isSteam, type SourceSettings } from '../../setup/config/source.ts';
import type { Meter } from '../process/worker.ts';
import { freeSpace } from '../world/survey.ts';
import { flush } from '../world/swap.ts';
import { filesIn, goBack, goForward, LARGEST_LIST, type Plan, readPlan, relativePath, writePlan } from './change.ts';
import { sourceFor } from './makers/index.ts';
import { javaFault, missingLibraries } from './needs.ts';
import { ownDirOf } from './note.ts';
import { runProgram } from './run.ts';
import type { Fetched, Offer, Site, Source } from './source.ts';
import { linkSteamClient } from './steam-client.ts';
import { Web } from './web.ts';

const RECORD = 'installed.json';
const EULA = 'eula.txt';
/** A shipped file of these kinds stays once the operator has edited it. */
const EDITABLE = /\.(?:cfg|conf|ini|json|properties|toml|txt|xml|ya?ml)$/i;

/** What has been installed. `files` has the digest of each that is editable. */
const recordSchema = v.object({
  version: v.literal(1),
  from: v.string(),
  name: v.string(),
  release: v.string(),
  /** Of the program, by which it shows if someone has put another in its place. */
  size: v.number(),
  files: v.record(relativePath, v.string()),
});

const readRecord = (path: string) => readStored(path, recordSchema, LARGEST_LIST);

/** All that the work on one directory needs, as plain data. */
export interface InstallCharge {
  dir: string;
  settings: SourceSettings;
  apart: string[];
  /** Files that lobbyring writes, or writes into. */
  written: string[];
  /** What the lobby's command runs, if it is there. */
  program: string | undefined;
  java: string | undefined;
  home: string | undefined;
  reserve: number;
  privileged: boolean;
}

/** A change without its lists of files. */
export type Summary = Pick<Plan, 'before' | 'after' | 'replaces' | 'at' | 'backups'>;

export interface Standing {
  present: Present;
  /** It came from another source than the config names now. */
  foreign: boolean;
  hasBuilds: boolean;
  /** The address of terms that have yet to be accepted. */
  licence: string | undefined;
  /** By the directory that each is in: being made, being undone, and done. */
  changes: Partial<Record<'doing' | 'undoing' | 'last', Summary>>;
}

const digestOf = (path: string): string =>
  (EDITABLE.test(path) && orNothing(() => createHash('sha1').update(readFileSync(path)).digest('hex'))) || '';

/** Fetches a game's files, and swaps them. Whoever uses it has the directory's lock, and for a swap its hold too. */
export class Installer {
  readonly #charge: InstallCharge;
  readonly #source: Source;
  readonly #site: Site;

  constructor(charge: InstallCharge, progress: Meter) {
    const { dir, settings, apart, java, reserve, privileged } = charge;
    const own = ownDirOf(dir);
    const needRoom = (bytes: number): void => {
      const free = freeSpace(own) ?? Infinity;
      if (free - bytes > reserve) return;
      throw new UserError(
        `the disk of ${dir} has too little room: ${formatSize(free)} is free, ${bytes ? `${formatSize(bytes)} is needed, ` : ''}and ${formatSize(reserve)} must stay free for the games to save`,
      );
    };
    const run: Site['run'] = async (argv, how) => {
      if (privileged && (await runProgram(['test', '-e', how.cwd], { ...how, cwd: '/' }, true)).status !== 0) {
        throw new UserError(
          `the games' account cannot pass through the directories above ${dir}, and ${argv[0]} has to; let it with chmod o+x, or keep the game under /srv`,
        );
      }
      return runProgram(argv, how, privileged);
    };
    const web = new Web(settings.mirror, progress, needRoom);
    this.#charge = charge;
    this.#source = sourceFor(settings);
    this.#site = { settings, web, dir, own, scratch: join(own, 'scratch'), apart, java, progress, needRoom, run };
  }

  async standing(): Promise<Standing> {
    const { dir, settings } = this.#site;
    const { program, licence } = this.#source;
    const record = this.#record();
    const size = statSync(join(dir, program), { throwIfNoEntry: false })?.size;
    const known = !isSteam(settings) && record?.size === size ? record : undefined;
    const version = known ? { name: known.name, release: known.release } : await this.#source.identify?.(this.#site);
    const accepted = /^\s*eula\s*=\s*true\s*$/im.test(unlessMissing(() => readFileSync(join(dir, EULA), 'utf8')) ?? '');
    const changes = (['doing', 'undoing', 'last'] as const).flatMap((name) => {
      const plan = readPlan(this.#at(name));
      return plan ? [[name, { ...plan, put: undefined, added: undefined, gone: undefined }]] : [];
    });
    return {
      present: size === undefined ? 'none' : (version ?? 'unknown'),
      foreign: record !== undefined && record.from !== settings.from,
      hasBuilds: this.#source.hasBuilds ?? false,
      licence: accepted ? undefined : licence,
      changes: Object.fromEntries(changes),
    };
  }

  find(release: string | null): Promise<Offer> {
    return this.#source.find(this.#site, release ?? undefined);
  }

  /** For a series that `newest` has left behind. Null if the maker lists no release of it. */
  async findInSeries(series: string, newest: Offer): Promise<Offer | null> {
    const release = lastOfSeries((await this.#source.releases?.(this.#site)) ?? [], series, newest);
    return release === undefined ? null : this.find(release);
  }

  acceptLicence(): void {
    const path = join(this.#site.dir, EULA);
    const text = unlessMissing(() => readFileSync(path, 'utf8'));
    if (text !== undefined) writeFileSync(path, text.replace(/^\s*eula\s*=.*\n?/gim, '').replace(/(?<=[^\n])$/, '\n'));
    appendFileSync(path, 'eula=true\n');
  }

  /** Why the Java here cannot run an offer, if it needs one. */
  async javaFault({ java, name }: Offer): Promise<string | null> {
    return (this.#source.program.endsWith('.jar') && (await javaFault(this.#site, java, `Minecraft ${name}`))) || null;
  }

  /** Fetches and checks a version, and leaves the game alone. One that is there from an earlier try will do. Gives its name. */
  async stage(offer: Offer, before: string | null, replaces: boolean): Promise<string> {
    const { scratch, settings } = this.#site;
    const [staged, draft] = [this.#at('staged'), join(scratch, 'change')];
    const ready = readPlan(staged);
    const from = readRecord(join(staged, 'new', this.#recordName))?.from;
    if (ready?.after === offer.name && ready.before === before && ready.replaces === replaces && from === settings.from)
      return ready.after;
    this.#discard('staged');
    makeDirectory(draft);
    try {
      const fetched = await this.#source.fetch(this.#site, offer);
      const after = fetched.name ?? offer.name;
      const lists = this.#lay({ ...offer, name: after }, fetched, join(draft, 'new'));
      writePlan(draft, { version: 1, before, after, replaces, ...lists, added: [], at: 0, backups: {} });
      flush([draft]);
      renameSync(draft, staged);
      return after;
    } finally {
      this.tidy();
    }
  }

  /** Puts what was staged in place. Gives why it could not, if all is as it was. */
  apply(backups: Plan['backups'], at: number): string | null {
    const { dir } = this.#site;
    const staged = this.#at('staged');
    try {
      const plan = readPlan(staged);
      if (!plan) throw new UserError('its download has gone');
      const files = this.#record()?.files ?? {};
      const stays = (name: string): boolean => this.#stays(name, files[name]);
      const [put, gone] = [plan.put.filter((name) => !stays(name)), plan.gone.filter((name) => !stays(name))];
      const added = put.filter((name) => !isThere(join(dir, name)));
      writePlan(staged, { ...plan, put, gone, added, at, backups });
      this.#rename('staged', 'doing');
    } catch (error) {
      return describeError(error);
    }
    return this.finish();
  }

  /** Carries a change through, from wherever it has got to. Gives why it could not, if all is as it was. */
  finish(): string | null {
    const { dir } = this.#site;
    const plan = readPlan(this.#at('doing'));
    if (!plan) return null;
    try {
      goForward(dir, this.#at('doing'), plan);
      flush([dir]);
    } catch (error) {
      this.undo('doing');
      this.forget();
      return `${Object(error).path ?? 'a file'} cannot be moved: ${describeError(error)}`;
    }
    this.#discard('last');
    this.#rename('doing', 'last');
    return null;
  }

  /** Puts the files from before a change back. It counts as under way until `forget`. */
  undo(which: 'doing' | 'last' | 'undoing'): void {
    if (which !== 'undoing') this.#rename(which, 'undoing');
    const plan = readPlan(this.#at('undoing'));
    if (plan) goBack(this.#site.dir, this.#at('undoing'), plan);
    flush([this.#site.dir]);
  }

  forget(): void {
    this.#discard('undoing');
  }

  /** The game's first steps. Gives what it still lacks. */
  async settle(newWorld: boolean): Promise<string[]> {
    const { dir, home, program } = this.#charge;
    linkSteamClient(dir, home);
    const own = this.#source.program;
    const lacks = own.endsWith('.jar')
      ? []
      : await missingLibraries(this.#site, isSteam(this.#site.settings) ? program : join(dir, own));
    if (newWorld && lacks.length === 0)
      await this.#source.begin?.(this.#site).catch((error) => lacks.push(describeError(error)));
    return lacks;
  }

  tidy(): void {
    orNothing(() => rmSync(this.#site.scratch, { recursive: true, force: true }));
  }

  /** Moves a fetched tree to `into`, with the record that will describe it. */
  #lay({ name, release }: Offer, { root, gone }: Fetched, into: string): Pick<Plan, 'put' | 'gone'> {
    const { settings, own, dir } = this.#site;
    const program = join(root, this.#source.program);
    if (!existsSync(program)) throw new UserError(`the download has no ${this.#source.program}, so it is not the game`);
    if (!/\.(?:jar|acf)$/.test(program)) chmodSync(program, statSync(program).mode | 0o111);
    const names = [...filesIn(root, [join(root, relative(dir, own))])].map((file) => file.name);
    const [had, has] = [this.#record()?.files ?? {}, new Set(names)];
    const files = { ...(gone && had), ...Object.fromEntries(names.map((each) => [each, digestOf(join(root, each))])) };
    for (const each of gone ?? []) delete files[each];
    const record = { version: 1, from: settings.from, name, release, size: statSync(program).size, files };
    renameSync(root, into);
    makeDirectory(dirname(join(into, this.#recordName)));
    writeFileSync(join(into, this.#recordName), JSON.stringify(record));
    return { put: [...names, this.#recordName], gone: gone ?? Object.keys(had).filter((each) => !has.has(each)) };
  }

  /** Worlds, settings and lobbyring's own files are never replaced or removed. */
  #stays(name: string, shipped: string | undefined): boolean {
    const { dir, apart, written } = this.#charge;
    const path = join(dir, name);
    if (apart.some((each) => isWithin(path, each))) return true;
    if (!isThere(path) || name === this.#recordName) return false;
    const isEdited = Boolean(shipped) && shipped !== digestOf(path);
    return isEdited || name === EULA || written.includes(path) || this.#source.settings?.test(name) === true;
  }

  /** It is swapped with the game's files, and so is always of those that are there. */
  get #recordName(): string {
    return relative(this.#site.dir, this.#at(RECORD));
  }

  #record(): v.InferOutput<typeof recordSchema> | undefined {
    return readRecord(this.#at(RECORD));
  }

  #at(name: string): string {
    return join(this.#site.own, name);
  }

  #rename(from: string, to: string): void {
    renameSync(this.#at(from), this.#at(to));
    syncDirectory(this.#site.own);
  }

  /** In one step, so that no half of it is ever taken for the whole. */
  #discard(name: string): void {
    rmSync(this.#site.scratch, { recursive: true, force: true });
    unlessMissing(() => renameSync(this.#at(name), this.#site.scratch));
    this.tidy();
  }
}
