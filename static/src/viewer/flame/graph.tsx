import React, { useEffect, useId } from 'react';

import { formatDuration, formatPercent, percentOf } from '../common/units';
import { useVirtualRows } from '../common/virtual';
import { Box, neighbour } from './layout';

const ROW_PX = 20;
const HELP = 'The arrow keys move, Enter zooms in and Escape zooms out.';

/** A box in words. `all_ns` is the time of all stacks. */
export function describe({ node, total_ns }: Box, all_ns: number): string {
  const time = `${formatDuration(total_ns)} (${formatPercent(percentOf(total_ns, all_ns))})`;
  if (!node) return `All: ${time}`;
  const file = node.file.split('/').at(-1);
  const place = node.line ? `${file}, line ${node.line}` : file;
  return `${node.short_name}: ${time}, ${place}`;
}

interface GraphProps {
  levels: Box[][];
  chosen: Box;
  /** How many levels below the top have been zoomed through. */
  zoomed: number;
  searching: boolean;
  onChoose: (box: Box) => void;
  onZoom: (box: Box) => void;
}

/** The boxes. Only the levels in sight are in the page. */
export function Graph(props: GraphProps): JSX.Element {
  const { levels, chosen, zoomed, onChoose, onZoom } = props;
  const id = useId();
  const { ref, onScroll, first, last, style } = useVirtualRows(levels.length, ROW_PX);
  const all_ns = levels[0][0].total_ns;
  useEffect(() => {
    const area = ref.current!;
    const lowest = (chosen.depth + 2) * ROW_PX - area.clientHeight;
    area.scrollTop = Math.min(chosen.depth * ROW_PX, Math.max(area.scrollTop, lowest));
  }, [ref, chosen.depth]);

  const onKeyDown = (event: React.KeyboardEvent): void => {
    const next = neighbour(levels, chosen, event.key);
    if (event.key === 'Enter') onZoom(chosen);
    else if (event.key === 'Escape') onZoom(levels[0][0]);
    else if (next) onChoose(next);
    if (event.key.startsWith('Arrow')) event.preventDefault();
  };
  return (
    <div
      ref={ref}
      className="cs-flame-graph"
      role="tree"
      tabIndex={0}
      aria-label={`Flame graph. ${HELP}`}
      aria-activedescendant={chosen.depth >= first && chosen.depth < last ? id : undefined}
      data-searching={props.searching}
      onScroll={onScroll}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: style.height, lineHeight: `${ROW_PX - 1}px` }}>
        {levels.slice(first, last).flatMap(level =>
          level.map((box, index) => (
            <div
              key={`${box.depth} ${index}`}
              id={box === chosen ? id : undefined}
              role="treeitem"
              aria-level={box.depth + 1}
              aria-selected={box === chosen}
              aria-label={describe(box, all_ns)}
              title={[describe(box, all_ns), box.node?.function, box.node?.file].join('\n').trim()}
              data-kind={box.node?.kind}
              data-above={box.depth < zoomed}
              data-matches={box.node?.matches}
              style={{
                top: box.depth * ROW_PX,
                left: `${100 * box.left}%`,
                width: `${100 * box.width}%`,
              }}
              onClick={() => onChoose(box)}
              onDoubleClick={() => onZoom(box)}
            >
              {box.node?.short_name ?? 'All'}
            </div>
          )),
        )}
      </div>
    </div>
  );
}
