import type { RingFacts } from '../page-facts.ts';
import { site } from './site.ts';

const NUMBER = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
/** Times have 24 hours in any locale, as they do in the server's sentences and in a schedule. */
export const TIME = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
const CLOCK = new Intl.DateTimeFormat(undefined, { ...TIME, second: '2-digit' });
const DAY_AND_TIME = { month: 'short', day: 'numeric', ...TIME } as const;
const THIS_YEAR = new Intl.DateTimeFormat(undefined, DAY_AND_TIME);
const ANY_YEAR = new Intl.DateTimeFormat(undefined, { ...DAY_AND_TIME, year: 'numeric' });

export const number = (value: number): string => NUMBER.format(value);
export const clock = (time: number): string => CLOCK.format(time);

export function moment(time: string | number | null): string {
  if (time === null) return 'Undated';
  const date = new Date(time);
  return (date.getFullYear() === new Date().getFullYear() ? THIS_YEAR : ANY_YEAR).format(date);
}

/** Seconds as a match clock shows them: 4:07. */
export function minutes(seconds: number): string {
  const whole = Math.round(Math.abs(seconds));
  return `${seconds <= -0.5 ? '−' : ''}${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, '0')}`;
}

/** Roughly how long, in its two largest units. */
export function lapse(ms: number): string {
  const whole = Math.floor(ms / 60_000);
  const [days, hours, rest] = [Math.floor(whole / 1440), Math.floor(whole / 60) % 24, whole % 60];
  if (days > 0) return `${days}d ${hours}h`;
  if (hours > 0) return `${hours}h ${rest}m`;
  return rest > 0 ? `${rest}m` : `${Math.floor(ms / 1000)}s`;
}

/** A player's name as the game shows it, without Quake's colour codes. */
export function plainName(name: string, game: RingFacts | null | undefined = site.ring): string {
  return (game?.colours && name.replace(/\^[\da-z]/gi, '').trim()) || name;
}
