/** What the page is told when it loads: the facts that come from the config and not from the ring. */
export interface Site {
  /** The game's title. */
  game: string;
  public: boolean;
  /** The lobbies that the config gives a password. */
  locked: number[];
}
