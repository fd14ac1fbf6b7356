import { useState } from 'preact/hooks';
import { formatSize } from '../../../../base/text/size.ts';
import type { Backup } from '../../../../core/world/retention.ts';
import type { LobbyStatus } from '../../../../run/status/types.ts';
import { Await, useFetched } from '../fetched.tsx';
import { lapse, moment } from '../format.ts';
import { Panel } from '../parts.tsx';
import { link } from '../route.ts';
import type { Acting } from './acting.tsx';

const FIRST = 4;

export function Backups({
  lobby,
  acting,
  admin,
  now,
}: {
  lobby: LobbyStatus;
  acting: Acting;
  admin: boolean;
  now: number;
}) {
  const [all, setAll] = useState(false);
  const newest = Date.parse(lobby.backup?.last ?? '') || 0;
  const ended = acting.actions.filter(
    ({ action, state }) => state !== 'running' && /backup|restore|update/.test(action),
  );
  const backups = useFetched<Backup[]>(link(`api/lobbies/${lobby.lobby}/backups`), newest + ended.length);
  const restore = ({ id, time, why }: Backup): void => {
    const lost = `All that was played in the ${lapse(Math.max(0, now - time))} since then leaves the world.`;
    const doubt = why === 'suspect' ? ' This backup may be damaged.' : '';
    const text = `${lost} The present world is backed up first, once every player has left.${doubt}`;
    acting.ask({ title: `Go back to ${moment(time)}?`, text, verb: 'Restore' }, 'restore', { id });
  };
  const take = (
    <button type="button" onClick={() => acting.act('backup')}>
      Back up now
    </button>
  );
  return (
    <Panel title="Backups" aside={take}>
      <Await the={backups}>
        {(list) => (
          <ul class="rows" aria-label="Backups">
            {list.length === 0 && <li class="hint">There are none yet.</li>}
            {list.slice(0, all ? undefined : FIRST).map((backup) => (
              <li key={backup.id} class="row" data-backup={backup.id}>
                <span>
                  {moment(backup.time)}
                  <small>
                    {[backup.size !== null && formatSize(backup.size), backup.why].filter(Boolean).join(' · ')}
                  </small>
                </span>
                {admin && (
                  <button type="button" class="red" onClick={() => restore(backup)}>
                    Restore
                  </button>
                )}
              </li>
            ))}
            {!all && list.length > FIRST && (
              <li>
                <button type="button" onClick={() => setAll(true)}>
                  Show all {list.length}
                </button>
              </li>
            )}
          </ul>
        )}
      </Await>
    </Panel>
  );
}
