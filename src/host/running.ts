import { readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as v from 'valibot';
import { type HostConfig, hostFrom, loneHost } from '../config/host.ts';
import { ringFrom } from '../config/ring.ts';
import { orNothing, UserError } from '../errors.ts';
import { isRunning } from '../process/family.ts';

const toml = v.record(v.string(), v.unknown());
const source = v.object({ path: v.string(), data: toml, profile: v.optional(toml), shared: v.optional(toml) });

const schema = v.object({
  version: v.literal(1),
  supervisor: v.object({ pid: v.number(), started: v.number(), boot: v.string() }),
  path: v.string(),
  lone: v.boolean(),
  data: toml,
  rings: v.array(v.object({ name: v.string(), dir: v.string(), source })),
  broken: v.array(v.object({ name: v.string(), path: v.string(), fault: v.string() })),
});

/** What an `up` says that it runs. It leaves this beside each config file, and in each state directory. */
export type RunningNote = v.InferOutput<typeof schema>;

export const noteBeside = (config: string): string => join(dirname(config), `.${basename(config)}.running`);
export const noteInside = (stateDir: string): string => join(stateDir, '.running');

/** Undefined unless the `up` that wrote it still runs. */
export function readNote(path: string): RunningNote | undefined {
  const note = orNothing(() => v.parse(schema, JSON.parse(readFileSync(path, 'utf8'))));
  return note && isRunning(note.supervisor) ? note : undefined;
}

export function isSamePath(a: string, b: string): boolean {
  const real = (path: string): string =>
    orNothing(() => realpathSync.native(path)) ?? join(real(dirname(path)), basename(path));
  return a === b || real(a) === real(b);
}

/** The running host as seen from one of its config files. Undefined for any other, such as that of a copy. */
export function hostInNote(note: RunningNote, path: string): HostConfig | undefined {
  if (note.lone || !isSamePath(note.path, path)) {
    const ring = note.rings.find(({ source }) => isSamePath(source.path, path));
    return ring && loneHost(ringFrom(ring.source), ring.name);
  }
  return hostFrom(note.path, note.data, ({ name }) => {
    const ring = note.rings.find((each) => each.name === name);
    if (ring) return ringFrom(ring.source);
    throw new UserError(note.broken.find((each) => each.name === name)?.fault ?? 'it is not running');
  });
}
