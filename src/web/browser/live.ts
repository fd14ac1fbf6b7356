import { useEffect, useState } from 'preact/hooks';
import type { RingStatus } from '../../status/types.ts';
import type { Sample } from '../history.ts';
import { link } from './route.ts';

export interface Live {
  status: RingStatus | undefined;
  sample: Sample | undefined;
  /** The server's clock when it was last heard from. */
  now: number;
  /** Nothing has come for a while, so the rest is stale. */
  lost: boolean;
  /** Grows whenever what was fetched earlier may be out of date: on a new record, and on a new connection. */
  records: number;
  connections: number;
}

/** The server sends a sample every two seconds. A dead connection often raises no error, so silence is the test. */
const SILENCE = 7000;
/** After an error, time for the browser to connect again before anyone is told. */
const GRACE = 2500;

export function useLive(): Live {
  const [live, setLive] = useState<Live>({
    status: undefined,
    sample: undefined,
    now: Date.now(),
    lost: false,
    records: 0,
    connections: 0,
  });
  useEffect(() => {
    let source: EventSource | undefined;
    let watchdog = 0;
    let failing = false;
    const update = (change: (live: Live) => Partial<Live>): void => setLive((live) => ({ ...live, ...change(live) }));
    const expect = (within: number): void => {
      clearTimeout(watchdog);
      watchdog = window.setTimeout(() => {
        update(() => ({ lost: true }));
        connect();
      }, within);
    };
    const on = <T>(name: string, change: (data: T, live: Live) => Partial<Live>): void =>
      source?.addEventListener(name, ({ data }) => {
        failing = false;
        expect(SILENCE);
        update((live) => ({ ...change(JSON.parse(data), live), lost: false }));
      });
    const connect = (): void => {
      source?.close();
      clearTimeout(watchdog);
      // A browser allows a host six connections, so tabs in the background must not each hold one.
      if (document.hidden) return;
      source = new EventSource(link('api/events'));
      expect(SILENCE);
      source.onopen = () =>
        update(({ records, connections }) => ({ records: records + 1, connections: connections + 1 }));
      source.onerror = () => {
        if (!failing) expect(GRACE);
        failing = true;
      };
      on('status', (status: RingStatus) => ({ status, now: Date.parse(status.time) }));
      on('sample', (sample: Sample) => ({ sample, now: sample.time }));
      on('records', (_, { records }) => ({ records: records + 1 }));
    };
    connect();
    document.addEventListener('visibilitychange', connect);
    return () => {
      document.removeEventListener('visibilitychange', connect);
      clearTimeout(watchdog);
      source?.close();
    };
  }, []);
  return live;
}
