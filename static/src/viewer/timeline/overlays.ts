/** Draws what lies under and over the lanes: the grid, the ruler, ranges and the selection. */

import type { EventRef } from '../../api';
import { formatDuration, formatMoment } from '../common/units';
import { fillBox, Frame, snap, thickness } from './frame';
import type { TimelineModel } from './model';
import { Row, RULER_PX } from './rows';
import { Place, placeTags, ticksOf } from './ruler';
import { lengthOf, Scale, Span } from './span';

const TAG_PAD_PX = 6;
/** Coordinates further off the canvas than this lose their precision there. */
const FAR_PX = 1e5;

function edgesOf({ scale }: Frame, span: Span): [left_px: number, right_px: number] {
  const x = (time_ns: number) => Math.round(Math.max(-FAR_PX, Math.min(FAR_PX, scale.x(time_ns))));
  return [x(span.start_ns), Math.max(x(span.start_ns) + 1, x(span.end_ns))];
}

export function drawGrid(frame: Frame, rows: Row[]): void {
  const { context, palette, scale, origin_px } = frame;
  context.fillStyle = palette.color('band');
  for (const row of rows.filter(({ level }) => level === 0)) {
    fillBox(frame, 0, origin_px + row.top_px, scale.width_px, row.height_px);
  }
  context.fillStyle = palette.color('grid');
  for (const row of rows.filter(({ node }) => node.isGroup)) {
    fillBox(frame, 0, origin_px + row.top_px, scale.width_px, 1);
  }
  for (const time_ns of ticksOf(scale).times_ns) {
    fillBox(frame, Math.round(scale.x(time_ns)), 0, 1, frame.height_px);
  }
}

/** A tinted stretch of time. Its tag on the ruler gives its title and length. */
export interface Band extends Span {
  color: string;
  title?: string;
}

interface Tag extends Place {
  band: Band;
  text: string;
}

/** Each band's tag, as near the middle of its part in view as the others allow. */
export function tagsOf(frame: Frame, bands: Band[]): Tag[] {
  const { context, scale } = frame;
  const wanted = bands.map(band => {
    const [left_px, right_px] = edgesOf(frame, band);
    const text = [band.title, formatDuration(lengthOf(band))].filter(Boolean).join(' · ');
    const width_px = Math.ceil(context.measureText(text).width) + 2 * TAG_PAD_PX;
    const middle_px = (Math.max(0, left_px) + Math.min(scale.width_px, right_px)) / 2;
    return { band, text, x_px: Math.round(middle_px - width_px / 2), width_px };
  });
  return placeTags(wanted, scale.width_px);
}

export function drawTint(frame: Frame, band: Band): void {
  const [left_px, right_px] = edgesOf(frame, band);
  frame.context.fillStyle = frame.palette.color(`${band.color}-tint`);
  fillBox(frame, left_px, 0, right_px - left_px, frame.height_px);
}

/** Draws the bands' edges, and over all of them their tags. */
export function drawTags(frame: Frame, tags: Tag[]): void {
  const { context, palette, height_px } = frame;
  for (const { band } of tags) {
    const [left_px, right_px] = edgesOf(frame, band);
    context.fillStyle = palette.color(band.color);
    fillBox(frame, left_px, 6, 1, height_px);
    fillBox(frame, right_px - 1, 6, 1, height_px);
  }
  for (const { band, text, x_px, width_px } of tags) {
    context.fillStyle = palette.color(band.color);
    fillBox(frame, x_px, 6, width_px, RULER_PX - 8);
    context.fillStyle = palette.color('surface');
    context.fillText(text, x_px + TAG_PAD_PX, 15.5, width_px - 2 * TAG_PAD_PX);
  }
}

/** The ticks that no band's tag covers, and along the top the view's place in the report. */
export function drawRuler(frame: Frame, bounds: Span, tags: Place[]): void {
  const { context, palette, scale } = frame;
  const { step_ns, times_ns } = ticksOf(scale);
  const furthest_ns = Math.max(Math.abs(scale.view.start_ns), Math.abs(scale.view.end_ns));
  context.fillStyle = palette.color('surface');
  fillBox(frame, 0, 0, scale.width_px, RULER_PX);
  context.fillStyle = palette.color('line');
  fillBox(frame, 0, RULER_PX - 1, scale.width_px, 1);
  for (const time_ns of times_ns) {
    const [x_px, text] = [
      Math.round(scale.x(time_ns)),
      formatMoment(time_ns, step_ns, furthest_ns),
    ];
    const end_px = x_px + 4 + context.measureText(text).width;
    context.fillStyle = palette.color('line');
    fillBox(frame, x_px, 8, 1, RULER_PX - 8);
    context.fillStyle = palette.color('muted');
    if (tags.every(tag => end_px < tag.x_px || x_px > tag.x_px + tag.width_px)) {
      context.fillText(text, x_px + 4, 16);
    }
  }
  if (lengthOf(scale.view) < 0.9 * lengthOf(bounds)) {
    const whole = new Scale(bounds, scale.width_px - 8);
    context.fillStyle = palette.color('grid');
    fillBox(frame, 0, 0, scale.width_px, 3);
    context.fillStyle = palette.color('accent');
    fillBox(frame, whole.x(scale.view.start_ns), 0, 8 + lengthOf(scale.view) * whole.px_per_ns, 3);
  }
}

export function drawOutline(frame: Frame, row: Row, span: Span, line_px: number): void {
  const { context } = frame;
  const [left_px, right_px] = edgesOf(frame, span);
  context.strokeStyle = frame.palette.color('text');
  const width_px = (context.lineWidth = thickness(frame, line_px));
  const top_px = frame.origin_px + row.top_px;
  const [x_px, y_px] = [snap(frame, left_px), snap(frame, top_px + 1)];
  context.strokeRect(
    x_px - width_px / 2,
    y_px - width_px / 2,
    snap(frame, right_px - 1) - x_px + width_px,
    snap(frame, top_px + row.height_px - 1) - y_px + width_px,
  );
}

/** Outlines the selected event, and joins a launch to its work on the GPU. */
export function drawSelection(frame: Frame, model: TimelineModel): void {
  const { context } = frame;
  const { selection } = model.state;
  const rows = new Map<number, Row | undefined>();
  const outline = (event: EventRef, line_px: number) => {
    if (!rows.has(event.lane)) rows.set(event.lane, model.rowOf(event.lane));
    const row = rows.get(event.lane);
    if (!row) return null;
    drawOutline(frame, row, event, line_px);
    return { x: edgesOf(frame, event)[0], y: frame.origin_px + row.top_px + row.height_px / 2 };
  };
  const from = selection && outline(selection, 2);
  for (const link of selection?.links ?? []) {
    const to = outline(link, 1);
    if (!from || !to) continue;
    const middle = (from.y + to.y) / 2;
    context.lineWidth = 1.5;
    context.beginPath();
    context.moveTo(from.x, from.y);
    context.bezierCurveTo(from.x, middle, to.x, middle, to.x, to.y);
    context.stroke();
    context.fillStyle = context.strokeStyle;
    context.beginPath();
    context.arc(to.x, to.y, 3, 0, 2 * Math.PI);
    context.fill();
  }
}
