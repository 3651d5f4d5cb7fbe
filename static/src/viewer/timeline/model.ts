import { Signal } from '@lumino/signaling';

import type { EventDetails, EventRef, Layout, NsysSummary } from '../../api';
import { Failure, Query, request, toFailure } from '../../api';
import { buildTree, heightOf, layOut, Node, pathTo, Row } from './rows';
import {
  between,
  confined,
  contains,
  lengthOf,
  padded,
  Scale,
  shifted,
  Span,
  zoomed,
} from './span';

/** Room at each side of the report, as a fraction of it. */
const EDGE = 0.01;
/** An event narrower than this is zoomed to when it is revealed. */
const VISIBLE_PX = 4;

export interface TimelineState {
  view: Span;
  rows: Row[];
  /** The size of the area below the ruler, and how far it has scrolled. */
  width_px: number;
  height_px: number;
  scroll_px: number;
  /** What the tables cover, and a range that is still being dragged. */
  range: Span | null;
  draft: Span | null;
  /** The place of a finding. */
  mark: (Span & { title: string }) | null;
  selection: EventDetails | null;
  /** Events with other names are dimmed. */
  search: string;
  /** The one whole name that `search` stands for, if it came from a table. */
  exact: string | null;
  /** The last move to a match: a new object each time, so that the same move can be repeated. */
  step: { backward: boolean } | null;
  failure: Failure | null;
}

/** What the user is looking at in one Nsight Systems report. */
export class TimelineModel {
  readonly changed = new Signal<this, void>(this);
  readonly bounds: Span;
  state: Readonly<TimelineState>;

  private readonly tree: Node[];
  private readonly toggled = new Set<string>();
  private selecting = new AbortController();

  /** `route` is the report's, "reports/ID". */
  constructor(
    readonly route: string,
    summary: NsysSummary,
    layout: Layout,
  ) {
    const { focus } = summary;
    const all = between(
      Math.min(summary.start_ns, focus.start_ns),
      Math.max(summary.end_ns, focus.end_ns),
    );
    this.bounds = padded(all, EDGE);
    this.tree = buildTree(layout);
    this.state = {
      view: confined(padded(focus, EDGE), this.bounds),
      rows: layOut(this.tree, this.toggled),
      width_px: 0,
      height_px: 0,
      scroll_px: 0,
      range: null,
      draft: null,
      mark: null,
      selection: null,
      search: '',
      exact: null,
      step: null,
      failure: null,
    };
  }

  get scale(): Scale {
    return new Scale(this.state.view, this.state.width_px);
  }

  /** Changes the state, keeping the view within the report and the scroll within the rows. */
  update(change: Partial<TimelineState>): void {
    const next = { ...this.state, ...change };
    if (change.view) next.view = confined(change.view, this.bounds);
    next.scroll_px = Math.round(
      Math.max(0, Math.min(next.scroll_px, heightOf(next.rows) - next.height_px)),
    );
    this.state = next;
    this.changed.emit();
  }

  zoom(factor: number, anchor = 0.5): void {
    this.update({ view: zoomed(this.state.view, factor, anchor) });
  }

  pan(x_px: number, y_px = 0): void {
    const { view, scroll_px } = this.state;
    this.update({ view: shifted(view, x_px / this.scale.px_per_ns), scroll_px: scroll_px + y_px });
  }

  /** Zooms to `span`, with some of what lies around it. */
  show(span: Span, margin = 0.25): void {
    this.update({ view: padded(span, margin) });
  }

  toggle(node: Node): void {
    if (!this.toggled.delete(node.key)) this.toggled.add(node.key);
    this.update({ rows: layOut(this.tree, this.toggled) });
  }

  /** The row of `lane`, or that of the folded group which hides it. */
  rowOf(lane: number): Row | undefined {
    const path = pathTo(this.tree, lane);
    return this.state.rows.filter(row => path.includes(row.node)).at(-1);
  }

  /** Scrolls no further than needed to show `row` and the `spare_px` below it. */
  scrollTo(row: Row, spare_px = 0): void {
    const lowest = row.top_px + row.height_px + spare_px - this.state.height_px;
    this.update({ scroll_px: Math.min(row.top_px, Math.max(lowest, this.state.scroll_px)) });
  }

  revealLane(lane: number): void {
    for (const node of pathTo(this.tree, lane).slice(0, -1)) {
      if (node.startsFolded !== this.toggled.has(node.key)) this.toggle(node);
    }
    const row = this.rowOf(lane);
    if (row) this.scrollTo(row, row.height_px);
  }

  /** Selects an event and brings it into sight, keeping the zoom if that suits it. */
  async goTo(event: EventRef): Promise<void> {
    const { view, width_px } = this.state;
    const share = lengthOf(event) / lengthOf(view);
    const instant = lengthOf(event) === 0;
    if (!instant && (share * width_px < VISIBLE_PX || share > 1)) {
      this.show(event, 2);
    } else if (!contains(view, event)) {
      const by_ns = (event.start_ns + event.end_ns - view.start_ns - view.end_ns) / 2;
      this.update({ view: shifted(view, by_ns) });
    }
    this.revealLane(event.lane);
    await this.select(`events/${event.id}`);
  }

  /** Finds the events with `search` in their names, without moving yet. */
  setSearch(search: string): void {
    this.update({ search, exact: null, step: null });
  }

  findNext(backward = false): void {
    this.update({ step: { backward } });
  }

  /** Moves to the next event that has exactly this name. */
  findName(name: string, short_name: string): void {
    this.update({ search: short_name, exact: name, step: { backward: false } });
  }

  /** Selects the longest event of `lane` in `span`. */
  selectIn(lane: number, span: Span): Promise<void> {
    return this.select('event', { lane, ...between(span.start_ns, span.end_ns) });
  }

  deselect(): void {
    this.selecting.abort();
    this.update({ selection: null });
  }

  private async select(route: string, query?: Query): Promise<void> {
    this.selecting.abort();
    const { signal } = (this.selecting = new AbortController());
    try {
      this.update({
        selection: await request<EventDetails>(`${this.route}/${route}`, { query, signal }),
        failure: null,
      });
    } catch (error) {
      if (!signal.aborted) this.update({ selection: null, failure: toFailure(error) });
    }
  }
}
