import { EventEmitter } from 'node:events';
import { basename, dirname } from 'node:path';
import { describeError } from '../../base/errors.ts';
import { Watcher } from '../../io/control/watcher.ts';
import { findHost, type Host } from '../../run/host/find.ts';
import { prefixOf } from '../../run/host/lobbies.ts';
import { noteBeside, noteInside } from '../../run/host/running.ts';
import { type HostStatus, readHostStatus } from '../../run/status/host.ts';
import { FollowedRing } from './followed-ring.ts';

/** A host's rings, or a lone ring, kept in step with the config that they run. */
export class FollowedHost extends EventEmitter<{
  /** The config, or a ring's status, has changed. */
  change: [];
  config: [];
  removed: [FollowedRing];
}> {
  config: Host;
  rings: FollowedRing[] = [];
  /** The `--config` that `config` was found by. */
  readonly given: string;
  readonly #log: (line: string) => void;
  #watcher: Watcher | undefined;

  constructor(given: string, config: Host, log: (line: string) => void) {
    super();
    // Each kind of viewer has a dashboard that listens.
    this.setMaxListeners(0);
    this.given = given;
    this.#log = log;
    this.config = config;
    this.#apply();
  }

  /** Each ring as it was last read. */
  status(): HostStatus {
    const readings = this.rings.map(({ config: { name, path }, feed }) => ({ name, path, ...feed.reading }));
    const working = readings.flatMap(({ name, status }) => (status ? { name, ...status } : []));
    const broken = [...readings.filter((reading) => reading.fault !== undefined), ...this.config.broken];
    return { rings: [...working, ...readHostStatus({ ...this.config, rings: [], broken }).rings] };
  }

  close(): void {
    this.#watcher?.close();
    for (const ring of this.rings) ring.close();
  }

  #reload(): void {
    const before = complaints(this.config);
    try {
      this.config = findHost(this.given);
    } catch (error) {
      const warnings = [...describeError(error).split('\n'), 'going by the config as it was until that is mended'];
      this.config = { ...this.config, warnings };
    }
    for (const line of complaints(this.config)) if (!before.includes(line)) this.#log(line);
    this.#apply();
    this.emit('config');
    this.emit('change');
  }

  #apply(): void {
    const { rings } = this.config;
    const isSame = (a: { name: string; dir: string }, b: typeof a): boolean => a.name === b.name && a.dir === b.dir;
    const before = this.rings;
    for (const ring of before.filter(({ config }) => !rings.some((each) => isSame(each, config)))) {
      ring.close();
      this.emit('removed', ring);
    }
    this.rings = rings.map((config) => {
      const known = before.find((ring) => isSame(ring.config, config));
      known?.reconfigure(config);
      if (known) return known;
      const ring = new FollowedRing(config, (line) => this.#log(prefixOf(this.config, config) + line));
      ring.feed.on('change', () => this.emit('change'));
      return ring;
    });
    this.#watch();
  }

  #watch(): void {
    const targets = [...new Set(filesOf(this.config))].map((file) => ({
      path: dirname(file),
      // A ring's own profile is mostly beside its config.
      accepts: (name: string) => name === basename(file) || name.endsWith('.toml'),
    }));
    const old = this.#watcher;
    this.#watcher = new Watcher(targets, () => this.#reload());
    old?.close();
  }
}

/** The files that say what runs. */
function filesOf({ file, path, runner, rings, broken }: Host): string[] {
  // The originals may be closed to the service's account, and a watch that is refused turns into polling.
  if (runner?.kind === 'systemd') return [path, ...rings.map((ring) => ring.path)];
  const configs = [file, ...[...rings, ...broken].map(({ path }) => path)];
  return [...configs, ...configs.map(noteBeside), ...rings.map(({ dir }) => noteInside(dir))];
}

function complaints({ warnings, broken }: Host): string[] {
  return [...warnings, ...broken.map(({ name, fault }) => `${name} is left out: ${fault}`)];
}
