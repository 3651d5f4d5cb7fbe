import { Signal } from '@lumino/signaling';

import type { EventDetails, EventRef, Layout, NsysSummary } from '../../api';
import { Failure, Query, request, toFailure } from '../../api';
import { buildTree, foldsToFit, heightOf, layOut, Node, pathTo, Row } from './rows';
import { NOTHING, Sought } from './sought';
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

export type Mark = Span & { title: string };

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
  mark: Mark | null;
  selection: EventDetails | null;
  /** Events with other names are dimmed. */
  search: Sought;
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
  private failedSelection?: () => Promise<void>;
  /** The lane that is kept in sight with the GPU's row, until the user scrolls or folds. */
  private framed?: { lane: number | null };
  /** The nodes that were folded to make room for that. */
  private squeezed: Node[] = [];

  /** `route` is the report's, "reports/ID". */
  constructor(
    readonly route: string,
    summary: Pick<NsysSummary, 'focus' | 'start_ns' | 'end_ns'>,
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
      search: NOTHING,
      step: null,
      failure: null,
    };
  }

  get scale(): Scale {
    return new Scale(this.state.view, this.state.width_px);
  }

  /** Changes the state, keeping the view within the report and the scroll within the rows. */
  update(change: Partial<TimelineState>): void {
    const was = this.state;
    const next = { ...was, ...change };
    // The search counts again, but choosing a range is no reason to move.
    if (next.range !== was.range) next.step = null;
    if (Math.abs(next.scroll_px - was.scroll_px) >= 1) this.framed = undefined;
    if (change.view) next.view = confined(change.view, this.bounds);
    next.scroll_px = Math.round(
      Math.max(0, Math.min(next.scroll_px, heightOf(next.rows) - next.height_px)),
    );
    this.state = next;
    if (this.framed && next.height_px !== was.height_px) this.frame(this.framed.lane);
    else this.changed.emit();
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

  /** Zooms to a finding's or a step's place, with nothing dimmed and `lane` in sight. */
  showPlace(mark: Mark, margin: number, lane: number | null = null): void {
    this.setSearch('');
    this.deselect();
    this.update({ mark, view: padded(mark, margin) });
    this.frame(lane);
  }

  toggle(node: Node): void {
    this.framed = undefined;
    this.squeezed = this.squeezed.filter(other => other !== node);
    this.setOpen([node], !this.isOpen(node));
  }

  private isOpen(node: Node): boolean {
    return node.startsFolded === this.toggled.has(node.key);
  }

  private setOpen(nodes: Node[], open: boolean): void {
    for (const node of nodes) {
      if (node.startsFolded === open) this.toggled.add(node.key);
      else this.toggled.delete(node.key);
    }
    if (nodes.length > 0) this.update({ rows: layOut(this.tree, this.toggled) });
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
    this.framed = undefined;
    const above = pathTo(this.tree, lane).slice(0, -1);
    this.setOpen(
      above.filter(node => !this.isOpen(node)),
      true,
    );
    const row = this.rowOf(lane);
    if (row) this.scrollTo(row, row.height_px);
  }

  /** Shows `lane` and the GPU's row at once if that can be done, folding what lies between them. */
  private frame(lane: number | null): void {
    this.setOpen(this.squeezed, true);
    this.squeezed = [];
    if (lane !== null) this.revealLane(lane);
    const { rows, height_px } = this.state;
    const cause = lane === null ? undefined : this.rowOf(lane);
    const path = lane === null ? [] : pathTo(this.tree, lane);
    // In a set, the row of the rank takes the GPU's part.
    const gpus = rows.filter(({ node }) => ['gpu_busy', 'rank'].includes(node.lane?.kind ?? ''));
    const gpu = gpus.find(({ node }) => path.includes(node)) ?? gpus.at(0);
    if (gpu) {
      const [first, last] = [gpu, cause ?? gpu].sort((one, other) => one.top_px - other.top_px);
      const folds = foldsToFit(rows, first, last, height_px);
      this.squeezed = folds ?? [];
      this.setOpen(this.squeezed, false);
      for (const { node } of folds ? [last, first] : []) {
        const row = this.state.rows.find(other => other.node === node)!;
        this.scrollTo(row, row.height_px);
      }
    }
    this.framed = { lane };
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

  /** Finds the events with `text` in their names, without moving yet. */
  setSearch(text: string): void {
    this.update({ search: text ? { text } : NOTHING, step: null });
  }

  findNext(backward = false): void {
    this.update({ step: { backward } });
  }

  /** Moves to the next of the events that a table's row counts. */
  findRow(search: Required<Pick<Sought, 'name'>> & Sought): void {
    this.update({ search, step: { backward: false } });
  }

  /** Selects the longest event of `lane` in `span`. */
  selectIn(lane: number, span: Span): Promise<void> {
    return this.select('event', { lane, ...between(span.start_ns, span.end_ns) });
  }

  deselect(): void {
    this.selecting.abort();
    this.failedSelection = undefined;
    this.update({ selection: null });
  }

  /** Asks again for whatever has failed. Tiles are fetched for any view that is new. */
  retry(): void {
    this.update({ failure: null, view: { ...this.state.view } });
    void this.failedSelection?.();
  }

  private async select(route: string, query?: Query): Promise<void> {
    this.selecting.abort();
    this.failedSelection = undefined;
    const { signal } = (this.selecting = new AbortController());
    try {
      this.update({
        selection: await request<EventDetails>(`${this.route}/${route}`, { query, signal }),
        failure: null,
      });
    } catch (error) {
      if (signal.aborted) return;
      this.failedSelection = () => this.select(route, query);
      this.update({ selection: null, failure: toFailure(error) });
    }
  }
}
