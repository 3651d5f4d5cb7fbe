/** A comparison's rows, which the daemon gives a page at a time. */

import { useState } from 'react';

import { request, toFailure } from '../../api';
import type { Comparison, Failure } from '../../api';

export type Pair = { base: string; new: string };

export const ALL_KINDS = 'all';

/** The rows of one kind that have come so far. */
interface Listing extends Pick<Comparison, 'rows' | 'row_count' | 'next'> {
  loading?: boolean;
  failure?: Failure;
}

/** `first` is the first page of all kinds. Each kind keeps its rows while another is shown. */
export function usePages(pair: Pair, first: Comparison, route = 'compare') {
  const [kind, setKind] = useState(ALL_KINDS);
  const [listings, setListings] = useState<Record<string, Listing>>({ [ALL_KINDS]: first });

  const extend = async (id: string, { rows, row_count, next }: Listing): Promise<void> => {
    const set = (listing: Listing) => setListings(others => ({ ...others, [id]: listing }));
    set({ rows, row_count, next, loading: true });
    try {
      const query = { ...pair, kind: id === ALL_KINDS ? null : id, offset: next };
      const page = await request<Comparison>(route, { query });
      set({ ...page, rows: rows.concat(page.rows) });
    } catch (error) {
      set({ rows, row_count, next, failure: toFailure(error) });
    }
  };

  const choose = (id: string): void => {
    setKind(id);
    if (id in listings) return;
    const row_count = first.kinds.find(each => each.kind === id)?.count ?? 0;
    // The order is the same in every kind, so the first page holds the start of this one.
    const rows = first.rows.filter(row => row.kind === id);
    const listing = { rows, row_count, next: rows.length < row_count ? rows.length : null };
    if (listing.next === null) setListings(others => ({ ...others, [id]: listing }));
    else void extend(id, listing);
  };

  const listing = listings[kind];
  return { kind, choose, listing, more: () => extend(kind, listing) };
}
