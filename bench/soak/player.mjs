import { createSocket } from 'node:dgram';
import { setTimeout as sleep } from 'node:timers/promises';
import { isAlive, isPaused, outOfBand } from '../supervisor/rig.mjs';

// Patience is counted in tries, which come more slowly on a busy machine.
const RETRY = 250;
/** A player may wait for a stop's grace, for a turn in memory, and for the 15 s rest of a game that is killed young. */
const DIALS = 240;
/** A world may also wait for a full disk, for a rollback, for the minute after a failed one, and for its turn in memory. */
const DIALS_AT_WORLD = 720;
/** A join that crosses a freeze is noticed and thawed for well within this. */
const PAUSED_TRIES = 12;

/** A join may cross a stop on its way. It has not if the game had counted it for the supervisor, or it is this old. */
export const CROSSING = 1000;

/** A simulated client. It dials one port until it gets an answer, plays, and says goodbye until that is heard. */
export class Player {
  /** `end` is "left", "full", "withdrawn", "unanswered", or what befell its game: "ended" or "paused". */
  account;
  leaving = false;
  done;
  #answered = () => {};
  #dials;

  /** `lost` is the log line that the game is to leave out. */
  constructor(name, lobby, lost, dials = lobby.mirror ? DIALS_AT_WORLD : DIALS) {
    this.#dials = dials;
    this.lobby = lobby;
    this.account = { name, lobby: lobby.label, playedFor: 0 };
    const socket = createSocket('udp4', (packet) => this.#hear(packet.toString('latin1', 4).split(' ')));
    const send = (text) => socket.send(outOfBand(text), lobby.port, '127.0.0.1');
    this.done = this.#visit(send, lost).then((end) => {
      this.account.end ??= end;
      socket.close();
      return this.account;
    });
  }

  #hear([word, pid]) {
    const { account } = this;
    if (word === 'welcome' && !account.pid) Object.assign(account, { pid: Number(pid), since: performance.now() });
    else if (word === 'snapshot') account.playedFor = performance.now() - account.since;
    else if (word === 'bye') account.end = 'left';
    else if (word === 'full' && !account.pid) account.end = 'full';
    if (account.end) this.#answered();
  }

  #pause() {
    return new Promise((resolve) => {
      this.#answered = resolve;
      sleep(RETRY).then(resolve);
    });
  }

  async #visit(send, lost) {
    const { account } = this;
    const began = performance.now();
    for (let tries = 0; !account.pid && !account.end; tries++) {
      if (!this.lobby.inService) return 'withdrawn';
      if (tries === this.#dials) return 'unanswered';
      send(`getchallenge ${account.name} ${lost}`);
      await this.#pause();
    }
    account.waited = (account.since ?? performance.now()) - began;
    for (let paused = 0; !account.end; await this.#pause()) {
      if (!isAlive(account.pid)) return 'ended';
      paused = isPaused(account.pid) ? paused + 1 : 0;
      if (paused === PAUSED_TRIES) {
        // Without its log line, nothing tells of a join that has crossed a freeze. Its client times out, and dials again.
        if (lost !== 'join' || account.playedFor >= CROSSING || account.redialled) return 'paused';
        [account.redialled, paused] = [true, 0];
        send(`getchallenge ${account.name} ${lost}`);
      }
      send(`${this.leaving ? 'disconnect' : 'move'} ${account.name}`);
    }
  }
}
