/** Fetches what the lanes in sight show, and keeps the last answer to draw until the next comes. */

import type { GraphLane, ItemLane, TimelineReply } from '../../api';
import { request, toFailure } from '../../api';
import type { TimelineModel } from './model';
import { rowsBetween } from './rows';
import { lengthOf, overlaps, Span } from './span';
import { scaleRatio, serves, Window, windowFor } from './windows';

/** Fetched above and below the view, so that a short scroll needs no request. */
const MARGIN_PX = 60;
/** A request for a scale this far off is not worth waiting for. */
const STALE_FACTOR = 16;
/** The pause between requests while the view moves. */
const PAUSE_MS = 100;

/** One lane over one window. */
export interface Tile {
  reply: Omit<TimelineReply, 'lanes'>;
  lane: GraphLane | ItemLane;
}

export class Tiles {
  /** By lane: the latest tile, and the widest, which fills in around it. */
  readonly latest = new Map<number, Tile>();
  readonly widest = new Map<number, Tile>();

  private pending?: { window: Window; abort: AbortController };
  private pause?: number;
  private failed?: Span;

  constructor(
    private readonly model: TimelineModel,
    private readonly onArrival: () => void,
  ) {}

  dispose(): void {
    this.pending?.abort.abort();
    clearTimeout(this.pause);
  }

  /** Asks for whatever the view lacks. Returns whether it lacks anything. */
  refresh(): boolean {
    const { view, width_px } = this.model.state;
    const window = windowFor(view, width_px);
    const suits = (tile?: Tile) => tile && serves(tile.reply, view, width_px);
    if (this.failed === view || this.lanesNear(0).every(id => suits(this.latest.get(id))))
      return false;

    const asked = this.pending?.window;
    if (asked && (!overlaps(asked, view) || scaleRatio(asked, window) > STALE_FACTOR)) {
      this.pending?.abort.abort();
    } else if (!asked && this.pause === undefined) {
      void this.fetch(
        window,
        this.lanesNear(MARGIN_PX).filter(id => !suits(this.latest.get(id))),
      );
    }
    return true;
  }

  private lanesNear(margin_px: number): number[] {
    const { rows, scroll_px, height_px } = this.model.state;
    const near = rowsBetween(rows, scroll_px - margin_px, scroll_px + height_px + margin_px);
    return near.flatMap(row => row.node.lane?.id ?? []);
  }

  private async fetch(window: Window, lanes: number[]): Promise<void> {
    const { view } = this.model.state;
    const { signal } = (this.pending = { window, abort: new AbortController() }).abort;
    try {
      const query = { ...window, lanes: lanes.join() };
      this.keep(await request<TimelineReply>(`${this.model.route}/timeline`, { query, signal }));
      if (this.failed) this.model.update({ failure: null });
      this.failed = undefined;
      this.pause = self.setTimeout(() => {
        this.pause = undefined;
        this.onArrival();
      }, PAUSE_MS);
    } catch (error) {
      if (!signal.aborted) {
        this.failed = view;
        this.model.update({ failure: toFailure(error) });
      }
    }
    this.pending = undefined;
    this.onArrival();
  }

  private keep({ lanes, ...reply }: TimelineReply): void {
    for (const lane of lanes) {
      const tile = { reply, lane };
      const widest = this.widest.get(lane.id);
      this.latest.set(lane.id, tile);
      if (!widest || lengthOf(reply) >= lengthOf(widest.reply)) this.widest.set(lane.id, tile);
    }
    // Memory follows the screen, however many lanes the report has.
    const near = new Set(this.lanesNear(this.model.state.height_px));
    for (const id of this.latest.keys()) {
      if (!near.has(id)) {
        this.latest.delete(id);
        this.widest.delete(id);
      }
    }
  }
}
