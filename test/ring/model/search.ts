import { Breach } from './lobby.ts';

const CYCLE = 'lobbies start and stop for ever under steady load';
const LINGERS = 'promise 3: the ring does not shrink to one lobby within the empty timeout';

/** Visits every state that the ring can reach, and from each, every way in which it can settle. Gives their number. */
export function explore(model) {
  const seen = new Map();
  const queue = [];
  const visit = ([label, world], from) => {
    const key = model.key(world);
    let entry = seen.get(key);
    if (!entry) {
      entry = { world, label, from, mark: 'new', lingers: 0 };
      seen.set(key, entry);
      queue.push(entry);
    }
    return entry;
  };

  /** With players and crashes held still, chores are done in any order and time passes only when none is left. */
  function settle(entry) {
    if (entry.mark === 'settled') return;
    if (entry.mark === 'open') throw Object.assign(new Breach(CYCLE), { entry });
    entry.mark = 'open';
    try {
      const chores = model.chores(entry.world);
      const waits = chores.length === 0;
      if (waits) model.checkSeat(entry.world);
      const oversized = model.isOversized(entry.world);
      for (const way of waits ? [model.tick(entry.world)] : chores) {
        const next = visit(way, entry);
        if (waits && next === entry) {
          if (oversized) throw new Breach(LINGERS);
          break;
        }
        settle(next);
        entry.lingers = Math.max(entry.lingers, next.lingers + Number(waits && oversized));
      }
      if (entry.lingers > model.patience) throw new Breach(LINGERS);
    } catch (error) {
      error.entry ??= entry;
      throw error;
    }
    entry.mark = 'settled';
  }

  visit(['start', model.initial], undefined);
  for (const entry of queue) {
    try {
      settle(entry);
      for (const way of model.happenings(entry.world)) visit(way, entry);
      if (model.late) visit(model.tick(entry.world), entry);
    } catch (error) {
      const story = [];
      for (let at = error.entry ?? entry; at; at = at.from) story.unshift(at.label);
      throw error instanceof Breach ? new Breach(`${error.message}, after: ${story.join(', ')}`) : error;
    }
  }
  return seen.size;
}

/** One random history, with operators' orders in it, stopping now and then to let the ring settle. */
export function wander(model, random, steps) {
  const pick = (list) => list[Math.floor(random() * list.length)];
  let world = model.initial;

  function settle() {
    let lingered = 0;
    for (let budget = 200 * world.nodes.length; budget > 0; budget--) {
      const chores = model.chores(world);
      if (chores.length > 0) {
        [, world] = pick(chores);
        continue;
      }
      model.checkSeat(world);
      const [, later] = model.tick(world);
      const oversized = model.isOversized(world);
      const still = model.key(later) === model.key(world);
      lingered = oversized ? lingered + 1 : 0;
      if (oversized && (still || lingered > model.patience)) throw new Breach(LINGERS);
      if (still) return;
      world = later;
    }
    throw new Breach(CYCLE);
  }

  const leaves = () => model.happenings(world).filter(([label]) => label.includes('leaves'));
  let widest = 0;
  for (let step = 0; step < steps; step++) {
    // The crowd mostly grows in the first half, so that large rings fill.
    const wanted = random() < (step < steps / 2 ? 0.85 : 0.2) ? 'joins' : random() < 0.9 ? 'leaves' : 'crashes';
    const happenings = model.happenings(world).filter(([label]) => label.includes(wanted));
    const dice = random();
    if (dice < 0.01) settle();
    else if (dice < 0.03)
      [, world] = model.order(
        world,
        pick([...world.nodes.keys()]),
        pick(['stop', 'down', 'restart', 'clear', 'clear']),
      );
    else if (dice < 0.1) [, world] = model.tick(world);
    else [, world] = pick(dice < 0.45 ? happenings : model.chores(world)) ?? ['', world];
    widest = Math.max(widest, world.nodes.filter((node) => node.claim.up).length);
  }
  while (leaves().length > 0) [, world] = pick(leaves());
  settle();
  return widest;
}
