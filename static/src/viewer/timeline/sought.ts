/** What a search of the timeline looks for, and which names stay bright meanwhile. */

import { keepMatching } from '../common/matching';

export interface Sought {
  /** What the search box shows. */
  text: string;
  /** The full name of a table's row, if the search came from one. */
  name?: string;
  /** The row stands for a family of ranges: "Batch N" for "Batch 12, op_id = 7". */
  folded?: boolean;
}

export const NOTHING: Sought = { text: '' };

/** Those of the timeline's short `names` that are sought. */
export function soughtAmong(names: string[], { text, name, folded }: Sought): Set<string> {
  if (name === undefined) return new Set(keepMatching(names, text, each => each));
  if (!folded) return new Set([text]);
  const pattern = name
    .replace(/[^\w\s]/g, mark => (mark < '\x80' ? `\\${mark}` : mark))
    .replaceAll('N', '(?:N|0x[\\da-fA-F]+|\\d+)');
  const family = new RegExp(`^${pattern}(?:$|, [a-z_ ]+ = )`);
  return new Set(names.filter(each => family.test(each)));
}
