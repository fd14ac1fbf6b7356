import { join } from 'node:path';
import { DEFAULT_RING } from '../../config/systemd.ts';

export const UNIT_DIR = '/etc/systemd/system';
export const ETC_DIR = '/etc/lobbyring';

/** In the state directory. A lobby that has stopped leaves it, and so starts a mending pass. */
export const MEND_FILE = '.mend';
/** In the state directory: the games' HOME. */
export const HOME_DIR = '.home';
/** In a stat directory. It starts a lobby whose reason no watched file shows, such as a retry that has come due. */
export const WAKE_FILE = '.wake';

/** What one ring's units and files are called. */
export function layoutOf(name: string) {
  const prefix = name === DEFAULT_RING ? 'lobbyring' : `lobbyring-${name}`;
  const etc = join(ETC_DIR, name);
  return {
    prefix,
    etc,
    /** The copy of the config that the units read. */
    config: join(etc, 'lobbyring.toml'),
    manifest: join(etc, 'installed.json'),
    fingerprints: join(etc, 'fingerprints.json'),
    syncEnvironment: join(etc, 'sync.env'),
    shims: `/usr/local/lib/${prefix}-shim`,
    account: `/etc/sysusers.d/${prefix}.conf`,
    target: `${prefix}.target`,
    enabled: `${UNIT_DIR}/multi-user.target.wants/${prefix}.target`,
    lobby: (id: number | '' | '*', type: 'path' | 'service') => `${prefix}@${id}.${type}`,
    mend: (type: 'path' | 'timer' | 'service') => `${prefix}-mend.${type}`,
    sync: (type: 'path' | 'timer' | 'service') => `${prefix}-sync.${type}`,
    serve: `${prefix}-serve.service`,
  };
}

export type Layout = ReturnType<typeof layoutOf>;
