import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UserError, unlessMissing } from '../errors.ts';
import type { MatchRecord } from '../facts/record.ts';
import type { FinishedMatch } from '../records/match-book.ts';
import { peekRecord } from '../records/match-files.ts';
import { parseName } from '../records/names.ts';
import { RecordStore } from '../records/store.ts';
import type { ArchiveClock } from './archive.ts';

interface Stored {
  path: string;
  at: number;
  /** Read when first needed. Null for a file that is no record. */
  known?: { id: string | undefined; story: string } | null;
}

/** What happened, written so that the story of a match's first part is the start of the whole match's. */
function storyOf({ game, arenaName, killData }: MatchRecord): string {
  return JSON.stringify([game, arenaName, ...killData]).slice(0, -1);
}

/**
 * Writes a replay's matches. The store knows a match by its time and id, but a live lobby dated it by the clock, and
 * the id of a match that the game gave none changes with each kill. So those are also compared by what happened.
 */
export class Filer {
  written = 0;
  readonly #dir: string;
  readonly #session: string;
  readonly #store = new RecordStore({ written: () => this.written++ });
  /** The dated records that were there before, less those that a replayed match has proved to be. */
  readonly #stored = new Set<Stored>();

  constructor(dir: string, session: string) {
    this.#dir = dir;
    this.#session = session;
    for (const name of (unlessMissing(() => readdirSync(dir)) ?? []).sort()) {
      const { kind, at } = parseName(name) ?? {};
      if (kind === 'match' && at !== undefined) this.#stored.add({ path: join(dir, name), at });
    }
  }

  add(match: FinishedMatch, archive: ArchiveClock | undefined): void {
    if (match.record.killData.length === 0) return;
    const record = match.record.game === undefined ? match.record : this.#reconcile(match, archive);
    if (record) this.#store.add({ at: match.at, record, dir: this.#dir, session: this.#session });
  }

  /** Waits for the disk, so that a long log does not pile up in memory. */
  async flush(): Promise<void> {
    if (this.#store.unwritten.length > 0 && !(await this.#store.close())) throw new UserError(this.#store.problem);
  }

  /** The record to write, or undefined if the directory has all of this match. */
  #reconcile({ at, record }: FinishedMatch, archive: ArchiveClock | undefined): MatchRecord | undefined {
    // Only a time that the game printed is proof enough for a shorter record to give way.
    const exact = archive ? undefined : at;
    const [from, to] = archive?.span ?? [exact ?? Number.NEGATIVE_INFINITY, exact ?? Number.POSITIVE_INFINITY];
    const story = storyOf(record);
    for (const stored of this.#stored) {
      if (stored.at < from || stored.at > to) continue;
      if (stored.known === undefined) {
        const found = peekRecord(stored.path);
        stored.known = found ? { id: found.matchId, story: storyOf(found) } : null;
      }
      if (!stored.known) continue;
      const cutShort = record.partial || exact !== undefined;
      const covered = cutShort ? stored.known.story.startsWith(story) : stored.known.story === story;
      if (!covered && !(exact !== undefined && story.startsWith(stored.known.story))) continue;
      this.#stored.delete(stored);
      return covered ? undefined : { ...record, matchId: stored.known.id };
    }
    return record;
  }
}
