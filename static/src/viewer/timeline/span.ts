/** Stretches of report time, and how the view moves over them. */

export interface Span {
  readonly start_ns: number;
  readonly end_ns: number;
}

/** Events are timed to the nanosecond, so a closer look shows nothing new. */
const MIN_VIEW_NS = 50;

export function lengthOf(span: Span): number {
  return span.end_ns - span.start_ns;
}

export function contains(outer: Span, inner: Span): boolean {
  return outer.start_ns <= inner.start_ns && inner.end_ns <= outer.end_ns;
}

export function overlaps(one: Span, other: Span): boolean {
  return one.start_ns < other.end_ns && other.start_ns < one.end_ns;
}

/** The part of `span` that lies within `bounds`; of no length if there is none. */
export function clipped(span: Span, bounds: Span): Span {
  const within = (time_ns: number) => Math.max(bounds.start_ns, Math.min(bounds.end_ns, time_ns));
  return { start_ns: within(span.start_ns), end_ns: within(span.end_ns) };
}

/** The whole nanoseconds between two moments, given in either order. */
export function between(one_ns: number, other_ns: number): Span {
  const start_ns = Math.floor(Math.min(one_ns, other_ns));
  return { start_ns, end_ns: Math.max(start_ns + 1, Math.ceil(Math.max(one_ns, other_ns))) };
}

/** `span` with `fraction` of its length added on each side. */
export function padded(span: Span, fraction: number): Span {
  const margin_ns = lengthOf(span) * fraction;
  return { start_ns: span.start_ns - margin_ns, end_ns: span.end_ns + margin_ns };
}

/** The view nearest to `view` that lies within `bounds`. */
export function confined(view: Span, bounds: Span): Span {
  const length_ns = Math.min(lengthOf(bounds), Math.max(MIN_VIEW_NS, lengthOf(view)));
  const wanted_ns = view.start_ns - (length_ns - lengthOf(view)) / 2;
  const start_ns = Math.max(bounds.start_ns, Math.min(bounds.end_ns - length_ns, wanted_ns));
  return { start_ns, end_ns: start_ns + length_ns };
}

/** `view` made `factor` times as long; the moment at `anchor` (0 to 1) stays where it is. */
export function zoomed(view: Span, factor: number, anchor: number): Span {
  const length_ns = Math.max(MIN_VIEW_NS, lengthOf(view) * factor);
  const start_ns = view.start_ns + anchor * (lengthOf(view) - length_ns);
  return { start_ns, end_ns: start_ns + length_ns };
}

export function shifted(view: Span, by_ns: number): Span {
  return { start_ns: view.start_ns + by_ns, end_ns: view.end_ns + by_ns };
}

/** Converts between report time and pixels from the left edge of a view. */
export class Scale {
  readonly px_per_ns: number;

  constructor(
    readonly view: Span,
    readonly width_px: number,
  ) {
    this.px_per_ns = width_px / lengthOf(view);
  }

  x(time_ns: number): number {
    return (time_ns - this.view.start_ns) * this.px_per_ns;
  }

  time(x_px: number): number {
    return this.view.start_ns + x_px / this.px_per_ns;
  }
}
