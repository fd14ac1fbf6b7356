import type { GameEvent } from '../../lobby/game-events.ts';
import type { Groups } from './meanings.ts';

export type Player = {
  id: string;
  name: string;
  bot: boolean;
  spectator: boolean;
  /** Some games describe a player before the join. One who has left stays known, as a shot may still land. */
  state: 'described' | 'in' | 'left';
};

/** How many players who are not in the game stay known. */
const REMEMBERED = 64;

/** What a log has said about each player. The lobby keeps the count; this only ties the lines together. */
export class Roster {
  private readonly players: Map<string, Player>;

  constructor(saved: Player[]) {
    this.players = new Map(saved.map((player) => [player.id, { ...player }]));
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
    return [joinOf(player)];
  }

  /** With no id, the line names whoever joined last, if they have no name yet. */
  details(groups: Groups, namesOnly: boolean): GameEvent[] {
    const latest = this.all().findLast((player) => player.state === 'in');
    const id = groups.id ?? (namesOnly ? (latest?.name === '' ? latest.id : undefined) : groups.name);
    if (id === undefined) return [];
    const { name, bot } = this.get(id) ?? {};
    const player = this.describe(id, groups);
    return player.state === 'in' && (player.name !== name || player.bot !== bot) ? [joinOf(player)] : [];
  }

  leave(groups: Groups, stray: boolean): GameEvent[] {
    const id = groups.id ?? groups.name;
    if (id === undefined) return [];
    const player = this.get(id);
    const repeat = player?.state === 'left' || (stray && player?.state !== 'in');
    if (player?.state === 'in') this.keep({ ...player, state: 'left' });
    else if (player?.state === 'described') this.players.delete(id);
    return [repeat ? { type: 'leave', id, repeat } : { type: 'leave', id }];
  }

  /** Whether a line about this player could not be a human's in the game. */
  explains(id: string | undefined): boolean {
    const player = this.get(id);
    return player !== undefined && (player.bot || player.state === 'left');
  }

  private describe(id: string, groups: Groups): Player {
    const known = this.get(id);
    const player: Player =
      known && known.state !== 'left' ? known : { id, name: '', bot: false, spectator: false, state: 'described' };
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
