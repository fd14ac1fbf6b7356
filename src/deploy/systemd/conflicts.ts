import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin } from '../../directories.ts';
import { UserError, unlessMissing } from '../../errors.ts';
import { layoutOf } from './layout.ts';
import { installedRings, type Manifest } from './manifest.ts';
import { isPrivateTree } from './sandbox.ts';
import type { Site } from './site.ts';

/** The earlier installation that this one replaces. Throws if it would harm another ring, or other files. */
export function checkPlace({ config, settings, user, layout, notes }: Site, root: string): Manifest | undefined {
  const rings = installedRings(root);
  const earlier = rings.find(({ name }) => name === settings.name);
  const refuse = (message: string): never => {
    throw new UserError(`${config.path}: ${message}`);
  };
  if (isWithin(config.path, join(root, layout.etc))) {
    refuse('this directory holds the copies that install makes; keep your config elsewhere, and install from there');
  }
  for (const other of rings) {
    const uninstall = `run "lobbyring uninstall --config ${layoutOf(other.name).config}" first`;
    if (other === earlier) {
      if (other.dir !== config.dir && other.source !== config.path) {
        refuse(
          `${other.source} is installed under the name "${other.name}"; give this ring another: [systemd] name = "second"`,
        );
      }
      if (other.dir !== config.dir) refuse(`dir: the installed ring is in ${other.dir}; to move it, ${uninstall}`);
      if (other.user !== user)
        refuse(`systemd.user: the installed ring runs as ${other.user}; to change that, ${uninstall}`);
    } else if (isWithin(config.dir, other.dir) || isWithin(other.dir, config.dir)) {
      refuse(`dir: ${other.dir} belongs to the installed ring "${other.name}"; choose another, or ${uninstall}`);
    } else {
      const port = config.lobbies.find(({ ring }) => other.ports.includes(ring.port ?? 0))?.ring.port;
      if (port) notes.push(`the ring "${other.name}" also uses port ${port}`);
    }
  }
  // All in it is given to the ring's account.
  const entries = earlier ? [] : (unlessMissing(() => readdirSync(join(root, config.dir))) ?? []);
  const stranger = entries.find((name) => !/^(\d+|game|\..*|lost\+found)$/.test(name));
  if (stranger !== undefined || isPrivateTree(config.dir) || isWithin(config.path, config.dir)) {
    refuse(
      `dir: ${config.dir} holds ${stranger ?? 'other things'}; give the ring a directory of its own, such as "state"`,
    );
  }
  return earlier;
}
