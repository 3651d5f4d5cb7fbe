import type { TimelineModel } from './model';
import { RULER_PX } from './rows';
import { between } from './span';

/** A press that moves less than this is a click. */
const DRAG_PX = 4;
/** The wheel travel that doubles the zoom. A pinch arrives as small steps with Ctrl. */
const WHEEL_DOUBLING_PX = 240;
const PINCH_DOUBLING_PX = 60;
const WHEEL_LINE_PX = 32;

/** A place on the canvas. `y_px` counts from the ruler's lower edge. */
export interface Point {
  x_px: number;
  y_px: number;
}

export interface PointerListener {
  hover(point: Point | null): void;
  click(point: Point): void;
  doubleClick(point: Point): void;
}

interface Press {
  start: Point;
  start_ns: number;
  last: Point;
  choosesRange: boolean;
  dragging: boolean;
}

function pointOf(event: MouseEvent, canvas: HTMLElement): Point {
  const { left, top } = canvas.getBoundingClientRect();
  return { x_px: event.clientX - left, y_px: event.clientY - top - RULER_PX };
}

function turnWheel(model: TimelineModel, event: WheelEvent, { x_px }: Point): void {
  const unit_px = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PX;
  const [dx, dy] = [event.deltaX * unit_px, event.deltaY * unit_px];
  if (event.altKey) {
    model.pan(0, dy);
  } else if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) {
    model.pan(dx || dy);
  } else {
    const pinch = event.ctrlKey && Math.abs(dy) < PINCH_DOUBLING_PX;
    model.zoom(
      2 ** (dy / (pinch ? PINCH_DOUBLING_PX : WHEEL_DOUBLING_PX)),
      x_px / model.state.width_px,
    );
  }
}

function drag(model: TimelineModel, press: Press, point: Point): void {
  if (press.choosesRange) {
    const x_px = Math.max(0, Math.min(model.state.width_px, point.x_px));
    model.update({ draft: between(press.start_ns, model.scale.time(x_px)) });
  } else {
    model.pan(press.last.x_px - point.x_px, press.last.y_px - point.y_px);
  }
  press.last = point;
}

/** The wheel zooms and a drag pans; on the ruler, or with Shift, a drag chooses a range. */
export function listenToPointer(
  canvas: HTMLElement,
  model: TimelineModel,
  listener: PointerListener,
  signal: AbortSignal,
): void {
  let press: Press | null = null;
  const on = <
    K extends 'wheel' | 'dblclick' | `pointer${'down' | 'move' | 'up' | 'cancel' | 'leave'}`,
  >(
    type: K,
    handle: (event: HTMLElementEventMap[K], point: Point) => void,
  ) =>
    canvas.addEventListener(type, event => handle(event, pointOf(event, canvas)), {
      signal,
      passive: false,
    });

  on('wheel', (event, point) => {
    event.preventDefault();
    turnWheel(model, event, point);
  });
  on('pointerdown', (event, point) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    const choosesRange = event.shiftKey || point.y_px < 0;
    press = {
      start: point,
      start_ns: model.scale.time(point.x_px),
      last: point,
      choosesRange,
      dragging: false,
    };
  });
  on('pointermove', (_, point) => {
    if (press) {
      press.dragging ||=
        Math.hypot(point.x_px - press.start.x_px, point.y_px - press.start.y_px) >= DRAG_PX;
      if (press.dragging) drag(model, press, point);
    }
    const ranging = press ? press.choosesRange : point.y_px < 0;
    canvas.style.cursor = ranging ? 'col-resize' : press?.dragging ? 'grabbing' : '';
    listener.hover(press?.dragging ? null : point);
  });
  on('pointerup', (_, point) => {
    if (press?.choosesRange) model.update({ range: model.state.draft, draft: null });
    else if (press && !press.dragging) listener.click(point);
    press = null;
  });
  on('pointercancel', () => {
    press = null;
    model.update({ draft: null });
  });
  on('pointerleave', () => listener.hover(null));
  on('dblclick', (_, point) => listener.doubleClick(point));
}
