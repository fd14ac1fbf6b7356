// One lobby of the model. Its state is the real core's, with every time made relative to a present that never moves,
// so that states repeat. Each distinct state is kept once, and each move from it is worked out once.

export const TICK = 15_000;
export const NOW = 1e9;
/** Stand-ins for times of which only the order matters: a control is written before or after the lobby's start. */
const [BEFORE, STARTED, AFTER] = [1000, 2000, 3000];

export const RULES = {
  capacity: 2,
  arrival: TICK,
  query: null,
  logsReady: true,
  logsPlayers: true,
  queryinterval: TICK,
  hangtimeout: 0,
  sleep: 0,
  freeze: 0,
  playsOnEmpty: false,
  keepsChanges: false,
  maxfails: 2,
  minuptime: 2 * TICK,
  admintimeout: 0,
  timeout: 3 * TICK,
  readytimeout: 0,
  draintimeout: 0,
  brake: TICK,
  holdertimeout: 0,
  firstRung: 'terminate',
  grace: TICK,
};

const NO_PEER = { up: false, full: false, stopping: false, idle: null };
const atMost = (time, age) => (time === null ? null : Math.max(time, NOW - age));

export class Breach extends Error {}

export function lobbyModel(core, rules) {
  const nodes = new Map();

  function intern(lobby) {
    const key = JSON.stringify(lobby);
    if (!nodes.has(key)) {
      const { up, full, stopping } = lobby.state ? core.statFiles(lobby.state, '', NOW) : {};
      const claim = { up: Boolean(up), full: Boolean(full), stopping: Boolean(stopping), idle: lobby.idleSince };
      const phase = lobby.state?.phase;
      const ready = phase?.name === 'running' && phase.run.readyAt !== null;
      nodes.set(key, {
        id: nodes.size,
        lobby,
        moves: new Map(),
        claim,
        claimKey: JSON.stringify(claim),
        heard: JSON.stringify(lobby.peer),
        phase: phase?.name ?? 'stopped',
        ready,
        seat: ready && lobby.players < rules.capacity,
        member: { controls: controlsOf(lobby), history: lobby.history },
      });
    }
    return nodes.get(key);
  }

  function controlsOf({ orders, holder, peer }) {
    return { orders: holder ? [...orders, { name: 'up', place: 'flag', at: BEFORE, empty: true }] : orders, peer };
  }

  /** What the supervisor does around the core: it launches games, and asks the start rules when stopped. */
  function feed(lobby, event, now) {
    if (lobby.state) {
      const { state, effects } = core.step(lobby.state, event, now);
      if (effects.some(({ type }) => type === 'climb') && lobby.players > 0 && lobby.state.phase.name === 'running') {
        throw new Breach('promise 1: stopped with a player in it');
      }
      lobby.state = state;
      lobby.history = core.historyAfter(lobby.history, state, now);
      if (state.phase.name === 'launching') feed(lobby, { type: 'spawned', rules }, now);
      if (state.phase.name !== 'exited') return;
      lobby.state = null;
      lobby.history = { ...lobby.history, stoppedAt: STARTED, cause: null, drift: undefined };
      lobby.orders = lobby.orders.map((order) => (order.name === 'restart' ? { ...order, at: BEFORE } : order));
    }
    if (!core.mayStart(controlsOf(lobby), lobby.history, now).start) return;
    lobby.orders = lobby.orders.map((order) => ({ ...order, at: BEFORE }));
    lobby.state = core.activate(rules, STARTED, lobby.history.retryAt !== null, controlsOf(lobby));
    lobby.state.idleSince = now;
    feed(lobby, { type: 'spawned', rules }, now);
  }

  /** Shifts every time back by `elapsed`, and forgets how old a time is once no rule could tell. */
  function rebase(lobby, elapsed) {
    const age = (time, limit) => atMost(time === null ? null : time - elapsed, limit);
    const idle = lobby.state && core.statFiles(lobby.state, '', NOW + elapsed).idle;
    lobby.idleSince = idle ? age(lobby.idleSince ?? NOW + elapsed, rules.brake) : null;
    lobby.peer = { ...lobby.peer, idle: age(lobby.peer.idle, rules.brake) };
    lobby.history = {
      ...lobby.history,
      strikes: Math.min(lobby.history.strikes, 1),
      retryAt: age(lobby.history.retryAt, 0),
    };
    const { state } = lobby;
    if (!state) return lobby;
    const longest = Math.max(rules.timeout, rules.minuptime, rules.holdertimeout);
    const { phase } = state;
    state.controls = controlsOf(lobby);
    const counts = lobby.players === 0 && phase.name !== 'stopping';
    state.idleSince = state.idleSince !== null && !counts ? NOW : age(state.idleSince, longest);
    if (phase.name === 'resting') phase.until -= elapsed;
    if (phase.name === 'stopping') phase.deadline = NOW + 2 * TICK;
    if (phase.run) {
      // Once it is older than the idle clock, only the shortest run's rules can tell a game's age.
      const limit = Math.max(
        TICK,
        phase.run.readyAt !== null && state.idleSince !== null && counts ? NOW - state.idleSince : 0,
      );
      phase.run.since = age(phase.run.since, phase.run.readyAt === null ? longest : TICK);
      phase.run.readyAt = age(phase.run.readyAt, limit);
      phase.run.lastJoin = 0;
    }
    return lobby;
  }

  const line = (event) => [{ type: 'line', text: '', events: [event] }, { type: 'tick' }];
  const reread = (lobby) => [{ type: 'controls', controls: controlsOf(lobby) }];
  const without = (lobby, ...names) => lobby.orders.filter(({ name }) => !names.includes(name));

  /** Each changes a copy of the lobby, and gives the events that its supervisor then gets. */
  const MOVES = {
    tick: () => [{ type: 'tick' }],
    ready: () => line({ type: 'ready' }),
    join: (lobby) => line({ type: 'join', id: String(++lobby.players), bot: false }),
    leave: (lobby) => line({ type: 'leave', id: String(lobby.players--) }),
    end(lobby) {
      lobby.players = 0;
      return [{ type: 'ended', code: 1 }];
    },
    hear(lobby, [holder, peer]) {
      Object.assign(lobby, { holder, peer });
      return reread(lobby);
    },
    order(lobby, name) {
      lobby.orders = name === 'clear' ? [] : [...without(lobby, name), { name, place: 'spec', at: AFTER }];
      return reread(lobby);
    },
  };

  function move(node, name, argument = undefined, key = name) {
    let next = node.moves.get(key);
    if (!next) {
      const lobby = structuredClone(node.lobby);
      const elapsed = name === 'tick' ? TICK : 0;
      for (const event of MOVES[name](lobby, argument)) feed(lobby, event, NOW + elapsed);
      next = intern(rebase(structuredClone(lobby), elapsed));
      node.moves.set(key, next);
    }
    return next;
  }

  const stopped = (orders = []) =>
    intern({
      state: null,
      history: core.NO_HISTORY,
      orders: orders.map((order) => ({ place: 'spec', at: BEFORE, ...order })),
      holder: null,
      peer: NO_PEER,
      players: 0,
      idleSince: null,
    });

  return { move, stopped, nobody: { claim: NO_PEER, claimKey: JSON.stringify(NO_PEER) } };
}
