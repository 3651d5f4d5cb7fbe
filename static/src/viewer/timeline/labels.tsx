import React, { useId, useLayoutEffect, useRef, useState } from 'react';

import { useWatch } from '../../ui/hooks';
import type { TimelineModel } from './model';
import { heightOf, Row, rowsBetween } from './rows';

const SPARE_PX = 200;

function Label({
  row,
  id,
  active,
  onClick,
}: {
  row: Row;
  id: string;
  active: boolean;
  onClick: () => void;
}): JSX.Element {
  const { node, level } = row;
  return (
    <div
      id={id}
      role="treeitem"
      title={node.label}
      aria-label={node.label || `${node.lane?.label}, nested`}
      aria-level={level + 1}
      aria-expanded={node.children.length ? row.open : undefined}
      data-group={node.isGroup}
      data-lane={node.lane?.id}
      data-cursor={active}
      style={{ top: row.top_px, height: row.height_px, paddingLeft: 4 + 10 * level }}
      onClick={onClick}
    >
      <span>{node.label}</span>
    </div>
  );
}

/** The names beside the canvas: a tree that folds, and that scrolls with the lanes. */
export function Labels({ model }: { model: TimelineModel }): JSX.Element {
  const id = useId();
  const ref = useRef<HTMLDivElement>(null);
  const [cursor, setCursor] = useState('');
  const rows = useWatch(model.changed, () => model.state.rows);
  const scroll_px = useWatch(model.changed, () => model.state.scroll_px);
  const height_px = useWatch(model.changed, () => model.state.height_px);
  useLayoutEffect(() => {
    if (Math.abs(ref.current!.scrollTop - scroll_px) >= 1) ref.current!.scrollTop = scroll_px;
  });

  const index = Math.max(
    0,
    rows.findIndex(row => row.node.key === cursor),
  );
  const choose = (row: Row, fold: boolean): void => {
    setCursor(row.node.key);
    if (fold && row.node.children.length) model.toggle(row.node);
  };
  const onKeyDown = (event: React.KeyboardEvent): void => {
    const row = rows[index + ({ ArrowUp: -1, ArrowDown: 1 }[event.key] ?? 0)];
    const fold = [row?.open ? 'ArrowLeft' : 'ArrowRight', 'Enter', ' '].includes(event.key);
    if (row && (fold || row !== rows[index])) {
      event.preventDefault();
      choose(row, fold);
      model.scrollTo(row);
    }
  };
  return (
    <div
      ref={ref}
      className="cs-labels"
      role="tree"
      aria-label="Lanes"
      aria-activedescendant={`${id}-${rows[index]?.node.key}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={event => model.update({ scroll_px: event.currentTarget.scrollTop })}
    >
      <div style={{ height: heightOf(rows) }}>
        {rowsBetween(rows, scroll_px - SPARE_PX, scroll_px + height_px + SPARE_PX).map(row => (
          <Label
            key={row.node.key}
            id={`${id}-${row.node.key}`}
            row={row}
            active={row === rows[index]}
            onClick={() => choose(row, true)}
          />
        ))}
      </div>
    </div>
  );
}
