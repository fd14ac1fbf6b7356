export const CONTROL_NAMES = [
  'up',
  'down',
  'stop',
  'restart',
  'forceup',
  'forcedown',
  'forcestop',
  'forcerestart',
] as const;

export type ControlName = (typeof CONTROL_NAMES)[number];
export type Place = 'spec' | 'flag';

/** One control file that says something. */
export interface Order {
  name: ControlName;
  place: Place;
  /** The time that it names, or when it was written. */
  at: number;
  /** An empty `up`, which asks for a start but is never set. */
  empty?: true;
}

/** What the neighbour's stat files claim. */
export interface Peer {
  up: boolean;
  full: boolean;
  stopping: boolean;
  /** Since when. */
  idle: number | null;
}

export interface Controls {
  orders: Order[];
  peer: Peer;
}

export const NO_PEER: Peer = { up: false, full: false, stopping: false, idle: null };
export const NO_CONTROLS: Controls = { orders: [], peer: NO_PEER };

/** A control is set once its time has come. */
export function isSet({ orders }: Controls, name: ControlName, now: number, place?: Place): boolean {
  return orders.some(
    (order) => order.name === name && !order.empty && order.at <= now && (!place || order.place === place),
  );
}

/** Set, and to a time later than `since`. */
export function isSetSince({ orders }: Controls, name: ControlName, since: number, now: number): boolean {
  return orders.some((order) => order.name === name && since < order.at && order.at <= now);
}

/** Has `flag/up`. */
export function isHolder({ orders }: Controls, now: number): boolean {
  return orders.some((order) => order.name === 'up' && order.place === 'flag' && (order.empty || order.at <= now));
}

export function isHeldDown(controls: Controls, now: number): boolean {
  return isSet(controls, 'down', now) || isSet(controls, 'forcedown', now);
}

/** The earliest of some times that is still to come. */
export function earliest(times: readonly (number | null | undefined)[], now: number): number | undefined {
  let first = Number.POSITIVE_INFINITY;
  for (const time of times) if (typeof time === 'number' && time > now && time < first) first = time;
  return Number.isFinite(first) ? first : undefined;
}
