import type { Palette } from './palette';
import type { Scale } from './span';

/** One frame. The context draws in CSS pixels; `ratio` device pixels make one. */
export interface Frame {
  context: CanvasRenderingContext2D;
  palette: Palette;
  scale: Scale;
  ratio: number;
  height_px: number;
  /** Where the top of the first row is. */
  origin_px: number;
}

/** The nearest edge between device pixels. At a fractional ratio, whole CSS pixels miss them. */
export function snap({ ratio }: Frame, at_px: number): number {
  return Math.round(at_px * ratio) / ratio;
}

/** The thickness of a sharp line: whole device pixels, and at least one. */
export function thickness({ ratio }: Frame, line_px = 1): number {
  return Math.max(1, Math.floor(line_px * ratio)) / ratio;
}

/** Fills whole device pixels. A side of 1 is a line, equally thick wherever it lies. */
export function fillBox(
  frame: Frame,
  x_px: number,
  y_px: number,
  width_px: number,
  height_px: number,
): void {
  const side = (from_px: number, length_px: number) =>
    length_px === 1 ? thickness(frame) : snap(frame, from_px + length_px) - snap(frame, from_px);
  frame.context.fillRect(
    snap(frame, x_px),
    snap(frame, y_px),
    side(x_px, width_px),
    side(y_px, height_px),
  );
}
