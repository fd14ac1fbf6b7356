import type { GameEvent } from '../../facts/game-events.ts';
import type { MatchFields } from '../../facts/record.ts';
import { stripColours, stripEscapes } from '../escapes.ts';
import type { Json, LineReader, Stream } from '../game.ts';
import { readKill } from './kills.ts';
import type { Groups, Meaning } from './meanings.ts';
import { Roster, type SavedRoster } from './roster.ts';
import type { CheckedProfile } from './schema.ts';
import { readStamp } from './stamp.ts';

/** No game says who is playing in a longer line, and the limit bounds the time that a pattern can take. */
export const LONGEST_LINE = 8192;

interface Rule {
  means: Meaning[];
  pattern: RegExp;
  stray: boolean;
}

type Memory = {
  roster: SavedRoster;
  arena: string | null;
  /** The match's start on the log's own clock. */
  started: number | null;
  /** While the final scores are being listed: the players still to come. */
  unscored: string[] | null;
  /** The server is on its way out, which is no proper end for a match. */
  closing: boolean;
};

const whole = (text: string | undefined): number | undefined =>
  text !== undefined && /^[-+]?\d{1,15}$/.test(text) ? Number(text) : undefined;

/** Turns lines into events by a profile's rules. The first rule that matches the whole line wins. */
export class ProfileReader implements LineReader {
  private readonly profile: CheckedProfile;
  private readonly prefix: RegExp;
  private readonly rules: Rule[];
  private readonly omitsAny: boolean;
  private readonly roster: Roster;
  private readonly memory: Omit<Memory, 'roster'>;

  constructor(profile: CheckedProfile, saved?: Json) {
    this.profile = profile;
    // With the s flag, a carriage return or U+2028 in a name cannot hide its owner's leave.
    this.prefix = new RegExp(`^${profile.prompt ? `(?:${profile.prompt}|\\r)*` : ''}(?:${profile.prefix})`, 's');
    this.rules = profile.rule.map((rule) => ({ ...rule, pattern: new RegExp(`^(?:${rule.pattern})$`, 's') }));
    this.omitsAny = profile.rule.some((rule) => rule.means.includes('omit'));
    const { roster, ...memory } = (saved ?? {}) as Partial<Memory>;
    this.roster = new Roster(roster);
    this.memory = { arena: null, started: null, unscored: null, closing: false, ...memory };
  }

  read(stream: Stream, line: string): readonly GameEvent[] | undefined {
    if (!this.profile.terminal && !this.profile.streams.includes(stream)) return undefined;
    const found = this.find(line);
    const events = this.memory.unscored && !found?.rule.means.includes('score') ? this.endMatch() : [];
    if (!found) return events.length > 0 ? events : undefined;
    for (const meaning of found.rule.means) events.push(...this.mean(meaning, found.rule, found.groups, found.time));
    return events;
  }

  omits(_stream: Stream, line: string): boolean {
    return this.omitsAny && this.find(line)?.rule.means.includes('omit') === true;
  }

  save(): Memory {
    return structuredClone({ roster: this.roster.save(), ...this.memory });
  }

  private find(raw: string): { rule: Rule; groups: Groups; time: Groups } | undefined {
    if (raw.length > LONGEST_LINE) return undefined;
    const line = this.profile.terminal ? stripEscapes(raw) : stripColours(raw);
    const prefix = this.prefix.exec(line);
    if (!prefix) return undefined;
    const text = line.slice(prefix[0].length).trimEnd();
    for (const rule of this.rules) {
      const match = rule.pattern.exec(text);
      if (match) return { rule, groups: match.groups ?? {}, time: prefix.groups ?? {} };
    }
    return undefined;
  }

  private mean(meaning: Meaning, rule: Rule, groups: Groups, time: Groups): GameEvent[] {
    const id = groups.id ?? groups.name;
    switch (meaning) {
      case 'ready':
      case 'changed':
      case 'fatal':
        return [{ type: meaning }];
      case 'arriving':
        if (groups.bot !== undefined || this.roster.get(id)?.state === 'in') return [];
        return [id === undefined ? { type: 'arriving' } : { type: 'arriving', id }];
      case 'join':
        return this.roster.join(groups);
      case 'details':
        return this.roster.details(groups);
      case 'leave':
        return this.roster.leave(groups, rule.stray);
      case 'count': {
        const humans = 'count' in groups ? whole(groups.count) : (groups.names?.match(/[^\s,]+/g)?.length ?? 0);
        return humans === undefined || humans < 0 ? [] : [{ type: 'count', humans }];
      }
      case 'empty':
        this.roster.empty();
        return [{ type: 'count', humans: 0 }];
      case 'life':
        return groups.bot !== undefined || this.roster.explains(groups.id) ? [] : this.life(rule, groups);
      case 'arena':
        return this.arena(groups);
      case 'match-start':
        return this.startMatch(groups, time);
      case 'kill':
        return [this.kill(groups, time)];
      case 'score':
        return this.score(groups);
      case 'match-end':
        return this.memory.closing ? [] : this.endMatch();
      case 'shutdown':
        this.memory.closing = true;
        return [];
      case 'scores-follow': {
        const playing = this.roster.all().filter((player) => player.state === 'in' && !player.spectator);
        this.memory.unscored = playing.map((player) => player.id);
        return playing.length > 0 ? [] : this.endMatch();
      }
      case 'ignore':
      case 'omit':
        return [];
    }
  }

  private life(rule: Rule, groups: Groups): GameEvent[] {
    const human = !rule.means.includes('kill') || readKill(groups, this.roster, this.profile.teams).byHuman;
    return human ? [{ type: 'life' }] : [];
  }

  private arena({ arena }: Groups): GameEvent[] {
    if (!arena) return [];
    this.memory.arena = arena;
    return [{ type: 'arena', name: arena }];
  }

  private startMatch(groups: Groups, time: Groups): GameEvent[] {
    const arena = this.arena(groups);
    const stamp = readStamp(time);
    const at = readStamp(groups).at ?? stamp.at;
    this.memory.closing = false;
    this.memory.started = stamp.seconds ?? null;
    const fields: MatchFields = {};
    if (this.memory.arena !== null) fields.arenaName = this.memory.arena;
    if (whole(groups.mode) !== undefined) fields.gameMode = whole(groups.mode);
    if (groups.version) fields.version = groups.version;
    return [...arena, at === undefined ? { type: 'match', fields } : { type: 'match', at, fields }];
  }

  private endMatch(): GameEvent[] {
    this.memory.unscored = null;
    return [{ type: 'match-end' }];
  }

  private kill(groups: Groups, time: Groups): GameEvent {
    const { kill } = readKill(groups, this.roster, this.profile.teams);
    const { seconds } = readStamp(time);
    const { started } = this.memory;
    if (seconds !== undefined && started !== null && seconds >= started) kill.killTime = seconds - started;
    return { type: 'kill', kill };
  }

  private score(groups: Groups): GameEvent[] {
    const event: GameEvent = { type: 'score' };
    if (whole(groups.team0) !== undefined) event.team0Score = whole(groups.team0);
    if (whole(groups.team1) !== undefined) event.team1Score = whole(groups.team1);
    const id = groups.id ?? groups.name;
    const known = this.roster.get(id);
    const [name, score] = [known?.name || groups.name || id, whole(groups.score)];
    if (name === undefined || score === undefined) return [event];
    event.player = known ? { name, isBot: known.bot, score } : { name, score };
    this.memory.unscored &&= this.memory.unscored.filter((other) => other !== id);
    return this.memory.unscored?.length === 0 ? [event, ...this.endMatch()] : [event];
  }
}
