/** Where the ruler's ticks and tags go. */

import type { Scale } from './span';

const MIN_TICK_PX = 100;
const TAG_GAP_PX = 2;

/** Round moments, far enough apart for their labels. */
export function ticksOf(scale: Scale): { step_ns: number; times_ns: number[] } {
  const least_ns = Math.max(1, MIN_TICK_PX / scale.px_per_ns);
  const power = 10 ** Math.floor(Math.log10(least_ns));
  const step_ns = power * ([1, 2, 5].find(factor => factor * power >= least_ns) ?? 10);
  const first = Math.ceil(scale.view.start_ns / step_ns);
  const length = Math.floor(scale.view.end_ns / step_ns) - first + 1;
  return { step_ns, times_ns: Array.from({ length }, (_, index) => (first + index) * step_ns) };
}

export interface Place {
  x_px: number;
  width_px: number;
}

/**
 * Moves tags from where they are `wanted` until they lie side by side on the ruler. If they are too
 * wide for it, the widest is narrowed.
 */
export function placeTags<T extends Place>(wanted: readonly T[], ruler_px: number): T[] {
  const tags = wanted.map(tag => ({ ...tag }));
  const middle = (tag: Place) => tag.x_px + tag.width_px / 2;
  const inOrder = [...tags].sort((one, other) => middle(one) - middle(other));
  const needed_px = tags.reduce((sum, tag) => sum + tag.width_px + TAG_GAP_PX, -TAG_GAP_PX);
  const widest = [...tags].sort((one, other) => other.width_px - one.width_px).at(0);
  if (widest) widest.width_px = Math.max(0, widest.width_px - Math.max(0, needed_px - ruler_px));
  let free_px = 0;
  for (const tag of inOrder) {
    tag.x_px = Math.max(tag.x_px, free_px);
    free_px = tag.x_px + tag.width_px + TAG_GAP_PX;
  }
  free_px = ruler_px;
  for (const tag of inOrder.reverse()) {
    tag.x_px = Math.min(tag.x_px, free_px - tag.width_px);
    free_px = tag.x_px - TAG_GAP_PX;
  }
  return tags;
}
