import type { TimelineModel } from './model';
import { between } from './span';

/** What a held key does in a second: doublings of the zoom, or widths of the view. */
const DOUBLINGS_PER_S = 4;
const WIDTHS_PER_S = 1;
const SCROLL_PX_PER_S = 500;
/** A tap counts as this long a press, and a press moves on by itself after it. */
const TAP_MS = 100;

type Motion = (model: TimelineModel, seconds: number, anchor: number) => void;

const zoom =
  (sign: number): Motion =>
  (model, seconds, anchor) =>
    model.zoom(2 ** (sign * DOUBLINGS_PER_S * seconds), anchor);
const pan =
  (sign: number): Motion =>
  (model, seconds) =>
    model.pan(sign * WIDTHS_PER_S * seconds * model.state.width_px);
const scroll =
  (sign: number): Motion =>
  (model, seconds) =>
    model.pan(0, sign * SCROLL_PX_PER_S * seconds);

/** By `code`, so that WASD keeps its place on every keyboard layout. */
const MOTIONS: Record<string, Motion | undefined> = {
  KeyW: zoom(-1),
  KeyS: zoom(1),
  KeyA: pan(-1),
  KeyD: pan(1),
  ArrowLeft: pan(-1),
  ArrowRight: pan(1),
  ArrowUp: scroll(-1),
  ArrowDown: scroll(1),
};

const ACTIONS: Record<string, ((model: TimelineModel) => void) | undefined> = {
  '+': model => model.zoom(0.5),
  '-': model => model.zoom(2),
  '0': model => model.show(model.bounds),
  f: model => {
    const { selection, range, mark } = model.state;
    model.show(selection ?? range ?? mark ?? model.bounds);
  },
  r: model => model.update({ range: between(model.state.view.start_ns, model.state.view.end_ns) }),
  Escape: model =>
    model.state.selection ? model.deselect() : model.update({ range: null, mark: null }),
};

/** Moves the view while keys are held. `anchor` gives the point to zoom about, from 0 to 1. */
export function listenToKeys(
  element: HTMLElement,
  model: TimelineModel,
  anchor: () => number,
  signal: AbortSignal,
): void {
  /** For each held key, the time up to which its motion has been applied. */
  const held = new Map<Motion, number>();
  let frame = 0;
  const move = (now_ms: number): void => {
    for (const [motion, done_ms] of held) {
      if (now_ms <= done_ms) continue;
      motion(model, Math.min(TAP_MS, now_ms - done_ms) / 1000, anchor());
      held.set(motion, now_ms);
    }
    frame = held.size && !signal.aborted ? requestAnimationFrame(move) : 0;
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const [motion, action] = [MOTIONS[event.code], ACTIONS[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey || !(motion ?? action)) return;
    event.preventDefault();
    if (!motion) {
      action?.(model);
    } else if (!held.has(motion)) {
      motion(model, TAP_MS / 1000, anchor());
      held.set(motion, performance.now() + TAP_MS);
      frame ||= requestAnimationFrame(move);
    }
  };
  element.addEventListener('keydown', onKeyDown, { signal });
  element.addEventListener('keyup', event => held.delete(MOTIONS[event.code]!), { signal });
  element.addEventListener('blur', () => held.clear(), { signal });
}
