// A ring of model lobbies. News of a file, a boot, a stop and the mending of links each happen at any later moment.
import { Breach, lobbyModel, NOW, RULES, TICK } from './lobby.ts';

/** With `late`, time may overtake any of those, so that news can be later than the brake or any timeout. */
export function ringModel(core, { size, crashes = 0, late = false, orders = () => [], rules: overrides = {} }) {
  const rules = { ...RULES, ...overrides };
  const { move, stopped, nobody } = lobbyModel(core, rules);
  const plans = new Map();

  function planFor(nodes) {
    for (const node of nodes) node.planKey ??= JSON.stringify([node.lobby.orders, node.lobby.history.retryAt !== null]);
    const key = nodes.map((node) => node.planKey).join();
    if (!plans.has(key)) {
      const { peers, holder } = core.planRing(
        nodes.map((node, id) => ({ id, ...node.member })),
        NOW,
      );
      const shape = JSON.stringify([[...peers], holder]);
      plans.set(
        key,
        [...plans.values()].find((plan) => plan.shape === shape) ?? { id: plans.size, shape, peers, holder },
      );
    }
    return plans.get(key);
  }

  const put = (world, index, node, more = {}) => ({ ...world, nodes: world.nodes.with(index, node), ...more });

  /** What the system does by itself, without time having to pass. */
  function chores(world) {
    const { nodes, plan } = world;
    const next = [];
    if (planFor(nodes) !== plan) next.push(['mend links', { ...world, plan: planFor(nodes) }]);
    for (const [index, node] of nodes.entries()) {
      const peer = nodes[plan.peers.get(index)] ?? nobody;
      const holder = plan.holder === index;
      if (node.heard !== peer.claimKey || node.lobby.holder !== holder) {
        next.push([
          `${index + 1} hears`,
          put(world, index, move(node, 'hear', [holder, peer.claim], holder + peer.claimKey)),
        ]);
      }
      if (node.phase === 'stopping') next.push([`${index + 1} has stopped`, put(world, index, move(node, 'end'))]);
      if (node.phase === 'running' && !node.ready)
        next.push([`${index + 1} is ready`, put(world, index, move(node, 'ready'))]);
    }
    return next;
  }

  const tick = (world) => ['15s pass', { ...world, nodes: world.nodes.map((node) => move(node, 'tick')) }];

  /** What players and bad luck do. */
  function happenings(world) {
    const next = [];
    for (const [index, node] of world.nodes.entries()) {
      if (node.seat) next.push([`a player joins ${index + 1}`, put(world, index, move(node, 'join'))]);
      if (node.lobby.players > 0) next.push([`a player leaves ${index + 1}`, put(world, index, move(node, 'leave'))]);
      if (node.phase === 'running' && world.crashes > 0) {
        next.push([`${index + 1} crashes`, put(world, index, move(node, 'end'), { crashes: world.crashes - 1 })]);
      }
    }
    return next;
  }

  const order = (world, index, name) => [
    `${name} ${index + 1}`,
    put(world, index, move(world.nodes[index], 'order', name, name)),
  ];
  const has = (node, name) => node.lobby.orders.some((given) => given.name === name && !given.empty);

  /** Promise 3, for a ring with no chore left: there is a seat, unless a crash is being slept out or none can be had. */
  function checkSeat({ nodes, plan }) {
    if (nodes.some((node) => node.seat || node.phase === 'resting')) return;
    const able = nodes.filter((node) => !has(node, 'down') && node.lobby.history.retryAt === null);
    // With `stop` on every lobby the operator has asked for an empty host.
    if (plan.holder === undefined && able.every((node) => has(node, 'stop'))) return;
    if (able.some((node) => !node.claim.full)) throw new Breach('promise 3: no free seat, and none on its way');
  }

  /** A `restart` for a stopped lobby asks for a start, which the brake may put off until the ring has shrunk. */
  const isOwedStart = ({ lobby }) =>
    lobby.orders.some(({ name, at }) => name === 'restart' && at > lobby.history.stoppedAt);

  /** Whether everyone has left and more lobbies run than should. */
  function isOversized({ nodes }) {
    const pinned = nodes.some((node) => has(node, 'up') || isOwedStart(node) || node.lobby.history.retryAt !== null);
    return (
      !pinned && nodes.every((node) => node.lobby.players === 0) && nodes.filter((node) => node.claim.up).length > 1
    );
  }

  const nodes = Array.from({ length: size }, (_, index) => stopped(orders(index + 1)));
  return {
    initial: { nodes, plan: planFor(nodes), crashes },
    late,
    chores,
    tick,
    happenings,
    order,
    checkSeat,
    isOversized,
    /** Ticks that an oversized ring may take to shrink. A crash's rest or a trial may come on top. */
    patience: rules.timeout / TICK + (crashes > 0 ? 1 : 0),
    key: (world) => `${world.plan.id} ${world.crashes} ${world.nodes.map((node) => node.id).join()}`,
  };
}
