/** What lies under the pointer. */

import type { GraphLane, ItemLane } from '../../api';
import { formatCount, formatDuration } from '../common/units';
import { EVENT_KINDS } from '../nsys/kinds';
import type { TimelineModel } from './model';
import { Row, rowsBetween } from './rows';
import { lengthOf, Span } from './span';
import type { Tile, Tiles } from './tiles';

/** How far the pointer may miss a thin item. */
const SLACK_PX = 3;

export interface Hit {
  row: Row;
  title: string;
  text: string;
  /** Of an item, or of a pixel with a collective in a rank's row. Other graphs have none. */
  span?: Span;
}

function hitGraph({ reply }: Tile, lane: GraphLane, row: Row, time_ns: number): Hit | null {
  const step_ns = lengthOf(reply) / reply.width;
  const at = Math.floor((time_ns - reply.start_ns) / step_ns);
  const [level, wait, transfer] = [lane.levels[at], lane.waits?.[at], lane.transfers?.[at]];
  if (wait !== undefined && transfer !== undefined) {
    const start_ns = reply.start_ns + at * step_ns;
    return {
      row,
      title: row.node.label,
      text: `Here ${level}% working, ${wait}% waiting, ${transfer}% transfer`,
      span: wait + transfer > 0 ? { start_ns, end_ns: start_ns + step_ns } : undefined,
    };
  }
  const text =
    lane.kind === 'counter' ? `About ${level}% of its scale here` : `${level}% busy here`;
  return level === undefined ? null : { row, title: row.node.label, text };
}

function hitItem(
  { reply }: Tile,
  lane: ItemLane,
  row: Row,
  time_ns: number,
  slack_ns: number,
): Hit | null {
  let best = -1;
  let nearest_ns = slack_ns;
  lane.start_ns.forEach((start_ns, index) => {
    const away_ns = Math.max(0, start_ns - time_ns, time_ns - start_ns - lane.duration_ns[index]);
    if (away_ns < nearest_ns) [best, nearest_ns] = [index, away_ns];
  });
  if (best < 0) return null;
  const [start_ns, duration_ns, name, others] = [
    lane.start_ns[best],
    lane.duration_ns[best],
    lane.name[best],
    lane.count[best] - 1,
  ];
  const text = others
    ? `and ${formatCount(others, 'other event')} within ${formatDuration(duration_ns)}`
    : `${EVENT_KINDS[reply.kinds[name]]} · ${formatDuration(duration_ns)}`;
  return {
    row,
    title: reply.names[name],
    text,
    span: { start_ns, end_ns: start_ns + duration_ns },
  };
}

/** `y_px` counts from the ruler's lower edge. */
export function hitTest(
  model: TimelineModel,
  tiles: Tiles,
  x_px: number,
  y_px: number,
): Hit | null {
  const { rows, scroll_px } = model.state;
  const [row] = y_px < 0 ? [] : rowsBetween(rows, y_px + scroll_px, y_px + scroll_px);
  const tile = row?.node.lane && tiles.latest.get(row.node.lane.id);
  if (!tile) return null;
  const { scale } = model;
  return 'levels' in tile.lane
    ? hitGraph(tile, tile.lane, row, scale.time(x_px))
    : hitItem(tile, tile.lane, row, scale.time(x_px), SLACK_PX / scale.px_per_ns);
}
