import { driftLines } from '../status/format.ts';
import { plural, printable } from '../text/terminal.ts';
import type { Examination, Treated } from './examine.ts';
import { drawRing } from './shape.ts';

export function formatReport({ status, findings, notes }: Examination, treated: Treated[], fixing: boolean): string {
  const drift = status.lobbies.flatMap(driftLines);
  const failure = (message: string): string => {
    const why = treated.find((each) => each.message === message)?.failure;
    return why === undefined ? '' : `; that cannot be mended: ${why}`;
  };
  const remains = (message: string): boolean => findings.some((each) => each.message === message);
  const advice = !fixing && findings.some(({ mend }) => mend) ? ' "lobbyring doctor --fix" mends the ring.' : '';
  const sections = [
    ['When a lobby fills, the next one starts; * has flag/up.', ...drawRing(status.lobbies).map((line) => `  ${line}`)],
    [
      ...treated.filter(({ message }) => !remains(message)).map(({ message }) => `mended: ${message}`),
      ...findings.map(({ message }) => `fault: ${message}${failure(message)}`),
      ...drift,
      ...notes.map((note) => `note: ${note}`),
    ],
    [
      findings.length === 0 ? 'No faults.' : `${plural(findings.length, 'fault')}.${advice}`,
      ...(drift.length > 0 ? ['The game\'s log no longer fits its profile. Try the log with "lobbyring replay".'] : []),
    ],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map((line) => printable(line)).join('\n'))
    .join('\n\n');
}
