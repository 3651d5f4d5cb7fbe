/** The side panel's reports: pages from the daemon, kept current by its events. */
import { Debouncer } from '@lumino/polling';
import { Signal } from '@lumino/signaling';

import { byNewest, request, toFailure } from '../api';
import type { Failure, Live, Report, ReportPage, ServerEvent } from '../api';

const PAGE_SIZE = 50;
const SEARCH_DELAY_MS = 200;

export class ReportList {
  /** Newest first; null until the first page has come. */
  reports: Report[] | null = null;
  query = '';
  /** The cursor of the next page, if there is one. */
  next: string | null = null;
  failure: Failure | null = null;
  readonly changed = new Signal<this, void>(this);

  private loading: AbortController | null = null;
  /** Events that came while a page was on its way, and may be newer than it. */
  private missed: ServerEvent[] = [];
  private readonly reloadSoon = new Debouncer(() => this.reload(), SEARCH_DELAY_MS);

  constructor(live: Live) {
    live.event.connect((_, event) => this.onEvent(event));
  }

  search(query: string): void {
    this.query = query;
    this.changed.emit();
    void this.reloadSoon.invoke();
  }

  reload(): Promise<void> {
    return this.load(null);
  }

  async loadMore(): Promise<void> {
    if (this.next && !this.loading) await this.load(this.next);
  }

  private async load(cursor: string | null): Promise<void> {
    this.loading?.abort();
    const { signal } = (this.loading = new AbortController());
    this.missed = [];
    try {
      const query = { limit: PAGE_SIZE, cursor, q: this.query.trim() || null };
      const page = await request<ReportPage>('reports', { query, signal });
      const ids = new Set(page.reports.map(report => report.id));
      const earlier = cursor ? (this.reports ?? []).filter(report => !ids.has(report.id)) : [];
      this.reports = [...earlier, ...page.reports];
      this.next = page.next;
      this.failure = null;
      this.missed.forEach(event => this.apply(event));
    } catch (error) {
      if (signal.aborted) return;
      this.failure = toFailure(error);
    }
    this.loading = null;
    this.changed.emit();
  }

  private onEvent(event: ServerEvent): void {
    if (event.type === 'snapshot' && (this.reports || this.failure)) void this.reload();
    if (event.type !== 'report' && event.type !== 'report_removed') return;
    if (this.loading) this.missed.push(event);
    this.apply(event);
    this.changed.emit();
  }

  private apply(event: ServerEvent): void {
    if (!this.reports) return;
    if (event.type === 'report_removed') {
      this.reports = this.reports.filter(report => report.id !== event.id);
    } else if (event.type === 'report') {
      const { report } = event;
      const index = this.reports.findIndex(each => each.id === report.id);
      if (index >= 0) this.reports[index] = report;
      // Only the daemon knows what matches a search.
      else if (this.query.trim()) void this.reloadSoon.invoke();
      else this.insert(this.reports, report);
    }
  }

  private insert(reports: Report[], report: Report): void {
    const index = reports.findIndex(each => byNewest(report, each) <= 0);
    if (index >= 0) reports.splice(index, 0, report);
    else if (!this.next) reports.push(report);
  }
}
