/** The stretches of time that are fetched to draw a view. */

import { contains, lengthOf, padded, Span } from './span';

/** Fetched beyond the view, so that a short pan needs no request. */
const MARGIN = 0.2;
/** How far a window may be stretched or squeezed before it is fetched again. */
const TOLERANCE = 1.2;

/** A span in `width` equal steps. */
export interface Window extends Span {
  width: number;
}

/** Whole steps of whole nanoseconds, so that items merge alike from one pan to the next. */
export function windowFor(view: Span, width_px: number): Window {
  const step_ns = Math.max(1, Math.round(lengthOf(view) / width_px));
  const wide = padded(view, MARGIN);
  const first = Math.floor(wide.start_ns / step_ns);
  const width = Math.ceil(wide.end_ns / step_ns) - first;
  return { start_ns: first * step_ns, end_ns: (first + width) * step_ns, width };
}

/** How many times as long the steps of one window are as the other's; at least 1. */
export function scaleRatio(one: Window, other: Window): number {
  const ratio = lengthOf(one) / one.width / (lengthOf(other) / other.width);
  return Math.max(ratio, 1 / ratio);
}

/** Whether a window that was fetched earlier will do for `view`. */
export function serves(window: Window, view: Span, width_px: number): boolean {
  return (
    contains(window, padded(view, MARGIN / 4)) &&
    scaleRatio(window, windowFor(view, width_px)) < TOLERANCE
  );
}
