import { caretDownEmptyThinIcon, caretUpEmptyThinIcon } from '@jupyterlab/ui-components';
import React, { useCallback } from 'react';

import type { SearchReply } from '../../api';
import { request } from '../../api';
import { IconButton } from '../common/controls';
import { formatNumber } from '../common/units';
import { useLoad, useWatch } from '../../ui/hooks';
import { Retry } from '../../ui/retry';
import type { TimelineModel } from './model';

/** Counts the events whose names match as the user types, and steps through those in the range. */
export function Search({ model }: { model: TimelineModel }): JSX.Element {
  const search = useWatch(model.changed, () => model.state.search);
  const range = useWatch(model.changed, () => model.state.range);
  const step = useWatch(model.changed, () => model.state.step);
  const { value, failure, retry } = useLoad(
    useCallback(
      async signal => {
        const { text, name, folded } = search;
        if (!text) return null;
        const { selection, view } = model.state;
        const from = selection
          ? { from_event: selection.id }
          : { from_ns: Math.floor(step?.backward ? view.end_ns : view.start_ns) };
        const query = {
          q: name ?? text,
          exact: name !== undefined,
          folded,
          backward: step?.backward,
          ...from,
          ...range,
        };
        const reply = await request<SearchReply>(`${model.route}/search`, { query, signal });
        if (step && reply.event) await model.goTo(reply.event);
        return { ...reply, position: step && reply.position };
      },
      [model, search, range, step],
    ),
  );
  const onKeyDown = (event: React.KeyboardEvent): void => {
    if (event.key === 'Enter') model.findNext(event.shiftKey);
    if (event.key === 'Escape') model.setSearch('');
  };
  return (
    <div className="cs-search" role="search">
      <input
        type="search"
        placeholder="Find events"
        aria-label="Find events"
        value={search.text}
        onChange={event => model.setSearch(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <IconButton
        icon={caretUpEmptyThinIcon}
        label="Previous match"
        disabled={!value?.count}
        onClick={() => model.findNext(true)}
      />
      <IconButton
        icon={caretDownEmptyThinIcon}
        label="Next match"
        disabled={!value?.count}
        onClick={() => model.findNext()}
      />
      <span role="status" className="cs-muted">
        {failure?.message ?? (value && describe(value) + (range ? ' in the range' : ''))}
      </span>
      {failure && <Retry failure={failure} onRetry={retry} />}
    </div>
  );
}

function describe({ count, position }: SearchReply): string {
  if (position) return `${formatNumber(position)} of ${formatNumber(count)}`;
  return count === 0 ? 'No match' : `${formatNumber(count)} found`;
}
