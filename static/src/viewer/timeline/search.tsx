import { caretDownEmptyThinIcon, caretUpEmptyThinIcon } from '@jupyterlab/ui-components';
import React, { useCallback } from 'react';

import type { SearchReply } from '../../api';
import { request } from '../../api';
import { IconButton } from '../common/controls';
import { formatNumber } from '../common/units';
import { useLoad, useWatch } from '../../ui/hooks';
import type { TimelineModel } from './model';

/** Counts the events whose names match as the user types, and steps through them. */
export function Search({ model }: { model: TimelineModel }): JSX.Element {
  const text = useWatch(model.changed, () => model.state.search);
  const step = useWatch(model.changed, () => model.state.step);
  const { value, failure } = useLoad(
    useCallback(
      async signal => {
        if (!text) return null;
        const { selection, view, exact } = model.state;
        const from = selection
          ? { from_event: selection.id }
          : { from_ns: Math.floor(step?.backward ? view.end_ns : view.start_ns) };
        const query = {
          q: exact ?? text,
          exact: exact !== null,
          backward: step?.backward,
          ...from,
        };
        const reply = await request<SearchReply>(`${model.route}/search`, { query, signal });
        if (step && reply.event) await model.goTo(reply.event);
        return { ...reply, position: step && reply.position };
      },
      [model, text, step],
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
        value={text}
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
        {failure?.message ?? (value && describe(value))}
      </span>
    </div>
  );
}

function describe({ count, position }: SearchReply): string {
  if (position) return `${formatNumber(position)} of ${formatNumber(count)}`;
  return count === 0 ? 'No match' : `${formatNumber(count)} found`;
}
