import { printable, unicodeEscape } from '../../base/text/terminal.ts';
import { formatTime } from '../../base/text/time.ts';
import type { GameEvent } from '../../core/facts/game-events.ts';

function fieldsOf(event: GameEvent): object {
  switch (event.type) {
    case 'match':
      return { id: event.id, at: event.at === undefined ? undefined : formatTime(event.at), ...event.fields };
    case 'kill':
      return event.kill;
    case 'score':
      return {
        team0Score: event.team0Score,
        team1Score: event.team1Score,
        restoredRounds: event.restoredRounds,
        ...event.player,
      };
    default:
      return { ...event, type: undefined };
  }
}

function show(value: unknown): string {
  const text = typeof value === 'object' && value !== null ? Object.values(value).join(',') : String(value);
  return /^[^\s"\\]+$/.test(text) ? text : JSON.stringify(text);
}

/** An event on one line, as `replay` prints it and a profile's examples expect it: `join id=0 bot=false`. */
export function describeEvent(event: GameEvent): string {
  const fields = Object.entries(fieldsOf(event)).filter(([, value]) => value !== undefined);
  const type = event.type === 'match' ? 'match-start' : event.type;
  return [type, ...fields.map(([key, value]) => `${key}=${show(value)}`)].join(' ');
}

/** A log line for someone who must write its pattern: what cannot be seen is shown as a pattern would spell it. */
export function spellOut(line: string): string {
  return printable(line).replace(/(?! )[\p{Cf}\p{Zs}]/gu, (character) =>
    character.split('').map(unicodeEscape).join(''),
  );
}
