import { setTimeout } from 'node:timers/promises';
import { type Context, type Handler, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import * as v from 'valibot';
import { expectHardWork } from '../../base/hard-work.ts';
import type { RingConfig } from '../../setup/config/ring.ts';
import type { Archive } from '../matches/archive.ts';
import type { Filter } from '../matches/types.ts';
import { anonymousMatch, anonymousRow } from './anonymous-records.ts';
import { NO_NAMES } from './app.ts';
import {
  type ActivityPage,
  LEADERS,
  type MatchesPage,
  type Names,
  PAGE_SIZE,
  type PlayersPage,
} from './record-data.ts';

/** Queries run one at a time, so that a crowd of visitors costs one query's memory. This many may wait. */
export const MOST_WAITING = 32;
/** A visitor waits this long for the index before being shown its progress. */
const INDEX_WAIT = 1500;

const text = v.optional(v.pipe(v.string(), v.maxLength(500)));
const whole = v.pipe(v.string(), v.regex(/^-?\d{1,15}$/), v.transform(Number));
const isZone = (timeZone: string): boolean => {
  try {
    return /^[a-z]/i.test(new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone);
  } catch {
    return false;
  }
};
const querySchema = v.object({
  since: v.optional(whole),
  until: v.optional(whole),
  lobby: text,
  arena: text,
  player: text,
  page: v.optional(v.pipe(whole, v.minValue(1)), '1'),
  sort: v.optional(v.picklist(['kills', 'deaths', 'ratio', 'matches']), 'kills'),
  bots: v.optional(v.literal('1')),
  who: v.optional(v.picklist(['victim', 'shooter']), 'victim'),
  timezone: v.optional(v.pipe(v.string(), v.check(isZone))),
});
type Query = v.InferOutput<typeof querySchema> & { filter: Filter };

function parseQuery(c: Context, anonymous: boolean): Query {
  const result = v.safeParse(querySchema, c.req.query());
  if (!result.success) throw new HTTPException(400, { message: `The ${v.getDotPath(result.issues[0])} is not valid.` });
  const { since, until, lobby, arena, player } = result.output;
  // A filter would tell who played where, even with no name in the answer.
  if (anonymous && player !== undefined) throw new HTTPException(403, { message: NO_NAMES });
  return { ...result.output, filter: { since, until, lobby, arena, player } };
}

export function recordRoutes(config: RingConfig, anonymous: boolean): Hono & { close(): void } {
  let opened: Promise<Archive> | undefined;
  let last: Promise<unknown> = Promise.resolve();
  let waiting = 0;
  const open = async (): Promise<Archive> => {
    expectHardWork();
    const [{ Archive }, { ringLocation }] = await Promise.all([
      import('../matches/archive.ts'),
      import('../matches/sources.ts'),
    ]);
    return new Archive(ringLocation(config), { anonymous });
  };

  const ask =
    (answer: (archive: Archive, query: Query, c: Context) => Promise<Response>): Handler =>
    async (c) => {
      const query = parseQuery(c, anonymous);
      if (waiting >= MOST_WAITING) throw new HTTPException(503, { message: 'The server is busy. Try again soon.' });
      waiting++;
      try {
        opened ??= open();
        const archive = await opened;
        // A failure here comes again in the query, which knows how to mend the index.
        const indexed = archive.refresh().then(Boolean, () => true);
        if (!(await Promise.race([indexed, setTimeout(INDEX_WAIT, false)]))) {
          return c.json({ progress: archive.progress ?? null }, 202);
        }
        const turn = last.then(() => answer(archive, query, c));
        last = turn.catch(() => {});
        return await turn;
      } finally {
        waiting--;
      }
    };

  const routes = new Hono();
  routes.get(
    '/names',
    ask(async (archive, _, c) =>
      c.json({ lobbies: await archive.names('lobby'), arenas: await archive.names('arena') } satisfies Names),
    ),
  );
  routes.get(
    '/matches',
    ask(async (archive, { filter, page }, c) => {
      const rows = await archive.list(filter, { limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE });
      const total = await archive.count(filter);
      const skipped = anonymous ? [] : archive.skipped;
      const matches = anonymous ? rows.map(anonymousRow) : rows;
      return c.json({
        matches,
        total,
        skipped: skipped.slice(0, 10),
        skippedTotal: skipped.length,
      } satisfies MatchesPage);
    }),
  );
  routes.get(
    '/matches/:id',
    ask(async (archive, _, c) => {
      const id = c.req.param('id') ?? '';
      const match = /^[\da-f]{12}$/.test(id) ? await archive.show(id) : undefined;
      if (!match) throw new HTTPException(404, { message: 'There is no such match.' });
      return c.json(anonymous ? anonymousMatch(match) : match);
    }),
  );
  if (anonymous) {
    routes.get('/players', () => {
      throw new HTTPException(403, { message: NO_NAMES });
    });
  }
  routes.get(
    '/players',
    ask(async (archive, { filter, sort, bots }, c) => {
      const options = { sort, bots: Boolean(bots), limit: LEADERS };
      const { player, ...others } = filter;
      // A name that could be several players' gets their rows, to choose from.
      const single = player !== undefined && (await archive.playersNamed(player)).length <= 1;
      const rivals = single ? await archive.headToHead(player, others, options) : null;
      return c.json({ players: await archive.players(filter, options), rivals } satisfies PlayersPage);
    }),
  );
  routes.get(
    '/arenas',
    ask(async (archive, { filter }, c) => c.json(await archive.arenas(filter))),
  );
  routes.get(
    '/heat-map',
    ask(async (archive, { filter, who }, c) =>
      c.json((await archive.positions(filter.arena ?? '', filter, who)) ?? null),
    ),
  );
  routes.get(
    '/activity',
    ask(async (archive, { filter, timezone, bots }, c) => {
      const { configFileOf } = await import('../matches/sources.ts');
      const activity = await archive.activity(filter, { timezone, bots: Boolean(bots) });
      return c.json({ ...activity, files: anonymous ? [] : [configFileOf(config)] } satisfies ActivityPage);
    }),
  );
  // Queries that are waiting their turn still get their answers.
  const close = (): void => void last.then(async () => (await opened)?.close()).catch(() => {});
  return Object.assign(routes, { close });
}
