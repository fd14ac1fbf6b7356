import * as v from 'valibot';
import { readJsonFile, replaceJsonFile } from './small-file.ts';

/** In a stat directory: what is needed to stand in for a game that is stopped or frozen. */
export const REPLY_FILE = '.reply';

const schema = v.object({
  /** The one address that the game bound, if it did not take them all. */
  host: v.optional(v.string()),
  /** Its last answer to a query while it was empty. */
  sample: v.optional(v.record(v.string(), v.string())),
});

type LastReply = v.InferOutput<typeof schema>;

export function recallReply(path: string): LastReply {
  const { success, output } = v.safeParse(schema, path && readJsonFile(path));
  return success ? output : {};
}

export function rememberReply(path: string, reply: LastReply): void {
  if (path && JSON.stringify(reply) !== JSON.stringify(recallReply(path))) replaceJsonFile(path, reply);
}
