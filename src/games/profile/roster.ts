import type { GameEvent } from '../../facts/game-events.ts';
import type { Groups } from './meanings.ts';

export type Player = {
  id: string;
  name: string;
  bot: boolean;
  spectator: boolean;
  /** A second id, for a game that names a player on the way in and only a connection on the way out. */
  connection: string | null;
  /** Some games describe a player before the join. One who has left stays known, as a shot may still land. */
  state: 'described' | 'in' | 'left';
};

export type SavedRoster = { players: Player[]; connecting: string[] };

/** How many players who are not in the game stay known. */
const REMEMBERED = 64;

/** What a log has said about each player. The lobby keeps the count; this only ties the lines together. */
export class Roster {
  private readonly players: Map<string, Player>;
  /** Connections announced since the last join. */
  private connecting: string[];

  constructor(saved: SavedRoster = { players: [], connecting: [] }) {
    this.players = new Map(saved.players.map((player) => [player.id, { ...player }]));
    this.connecting = saved.connecting;
  }

  save(): SavedRoster {
    return { players: this.all(), connecting: this.connecting };
  }

  all(): Player[] {
    return [...this.players.values()];
  }

  get(id: string | undefined): Player | undefined {
    return id === undefined ? undefined : this.players.get(id);
  }

  join(groups: Groups): GameEvent[] {
    const id = groups.id ?? groups.name;
    if (id === undefined) return [];
    const player = this.describe(id, groups);
    player.state = 'in';
    // Of two connections either could be this player's, and a wrong guess would lose someone who is still here.
    if (this.connecting.length > 0)
      player.connection = this.connecting.length === 1 ? (this.connecting[0] ?? null) : null;
    this.connecting = [];
    return [joinOf(player)];
  }

  details(groups: Groups): GameEvent[] {
    if (groups.connection !== undefined) this.connecting = [...this.connecting.slice(-1), groups.connection];
    const id = groups.id ?? this.named(groups);
    if (id === undefined) return [];
    const { name, bot } = this.get(id) ?? {};
    const player = this.describe(id, groups);
    return player.state === 'in' && (player.name !== name || player.bot !== bot) ? [joinOf(player)] : [];
  }

  leave(groups: Groups, stray: boolean): GameEvent[] {
    const id = groups.id ?? groups.name ?? this.all().findLast((player) => player.connection === groups.connection)?.id;
    if (id === undefined) return [];
    const player = this.get(id);
    const repeat = player?.state === 'left' || (stray && player?.state !== 'in');
    if (player?.state === 'in') this.keep({ ...player, state: 'left' });
    else if (player?.state === 'described') this.players.delete(id);
    return [repeat ? { type: 'leave', id, repeat } : { type: 'leave', id }];
  }

  empty(): void {
    for (const player of this.all()) if (player.state === 'in') this.keep({ ...player, state: 'left' });
  }

  /** Whether a line about this player could not be a human's in the game. */
  explains(id: string | undefined): boolean {
    const player = this.get(id);
    return player !== undefined && (player.bot || player.state === 'left');
  }

  /** A bare name belongs to whoever joined last, if they have none yet. With more, it is itself the id. */
  private named(groups: Groups): string | undefined {
    if (groups.name === undefined || 'bot' in groups || 'spectator' in groups) return groups.name;
    const latest = this.all().findLast((player) => player.state === 'in');
    return latest?.name === '' ? latest.id : undefined;
  }

  private describe(id: string, groups: Groups): Player {
    const known = this.get(id);
    const player: Player =
      known && known.state !== 'left'
        ? known
        : { id, name: '', bot: false, spectator: false, connection: null, state: 'described' };
    player.name = groups.name ?? player.name;
    // A group that the pattern has but that caught nothing says "no"; one that it lacks says nothing.
    if ('bot' in groups) player.bot = groups.bot !== undefined;
    if ('spectator' in groups) player.spectator = groups.spectator !== undefined;
    if (player !== known) this.keep(player);
    return player;
  }

  private keep(player: Player): void {
    this.players.delete(player.id);
    this.players.set(player.id, player);
    if (this.players.size <= REMEMBERED) return;
    const absent = this.all().filter(({ state }) => state !== 'in');
    for (const { id } of absent.slice(0, -REMEMBERED)) this.players.delete(id);
  }
}

function joinOf({ id, bot, name }: Player): GameEvent {
  return name === '' ? { type: 'join', id, bot } : { type: 'join', id, bot, name };
}
