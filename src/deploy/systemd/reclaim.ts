import { HOME_DIR } from './layout.ts';

/**
 * The command that gives the ring's account whatever root, or anyone else, has left in the state directory. Without
 * `deep` it passes over the records and the games' home, which may hold a great many files.
 */
export function reclaim(dir: string, user: string, deep = true): [string, ...string[]] {
  const limit = deep ? [] : ['(', '-name', 'log', '-o', '-name', HOME_DIR, ')', '-prune', ','];
  return ['find', `${dir}/`, '-xdev', ...limit, '!', '-user', user, '-execdir', 'chown', '-h', `${user}:`, '{}', '+'];
}
