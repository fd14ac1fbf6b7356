import { type Controls, isHeldDown, isSet } from '../lobby/controls.ts';
import type { History } from './history.ts';

export interface Member {
  id: number;
  controls: Controls;
  history: History;
}

export interface RingPlan {
  /** Whom each lobby watches. One with no neighbour is left out. */
  peers: Map<number, number>;
  /** Who has `flag/up`. */
  holder: number | undefined;
}

/** A failed lobby stays out until a trial has shown that it runs, so that no neighbour makes way for it in vain. */
export function isInService({ controls, history }: Member, now: number): boolean {
  return history.retryAt === null && !isHeldDown(controls, now);
}

/** Each lobby watches the nearest one before it that is in service, and the first watches the last. */
export function planRing(members: readonly Member[], now: number): RingPlan {
  const serving = members.filter((member) => isInService(member, now));
  const peers = new Map<number, number>();
  let previous = serving.at(-1);
  for (const member of members) {
    if (previous && previous !== member) peers.set(member.id, previous.id);
    if (serving.includes(member)) previous = member;
  }
  return { peers, holder: serving.find(({ controls }) => !isSet(controls, 'stop', now, 'spec'))?.id };
}
