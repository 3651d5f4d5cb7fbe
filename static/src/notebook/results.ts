/**
 * Shows each capture of a notebook under its cell: progress first, then the result.
 *
 * It works from the daemon's events alone, so a reloaded page and a second tab show what the tab
 * that began the capture shows.
 */
import type { Cell, ICodeCellModel } from '@jupyterlab/cells';
import { NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';
import { Signal } from '@lumino/signaling';

import { byNewest, type Live, type Report, type ServerEvent } from '../api';
import { ENDED, kernelOf } from './kernel';
import { fetchOutputs, isOutage, showOutputs, showsReport } from './outputs';
import { CellProgress } from './waiting';

interface Pending {
  cellId: string;
  /** Whether this page ran the cell. */
  ours: boolean;
  /** Whether the run that is being captured has been sent. */
  ran: boolean;
  progress?: CellProgress;
  fetching?: boolean;
}

export class CellResults {
  /** Both by report id. */
  private readonly pending = new Map<string, Pending>();
  private readonly seen = new Set<string>();

  /** The last capture that a magic began. */
  private ofMagic?: { id: string; cellId: string };

  /** Stands in for the progress of a capture that has been asked for, until its report is known. */
  placeholder: CellProgress | null = null;

  constructor(
    private readonly panel: NotebookPanel,
    private readonly live: Live,
  ) {
    void panel.context.ready.then(() => {
      if (panel.isDisposed) return;
      live.event.connect((_, event) => this.onEvent(event), this);
      panel.content.modelContentChanged.connect(() => this.refresh(), this);
      NotebookActions.executionScheduled.connect((_, { cell }) => this.onRun(cell), this);
      panel.sessionContext.statusChanged.connect((_, status) => this.onStatus(status), this);
      panel.disposed.connect(() => Signal.clearData(this));
      this.catchUp();
    });
  }

  /** Follows a capture that this page has started. */
  expect(reportId: string, cellId: string): void {
    this.seen.add(reportId);
    this.pending.set(reportId, { ...this.pending.get(reportId), cellId, ours: true, ran: false });
    this.refresh();
  }

  private onEvent(event: ServerEvent): void {
    if (event.type === 'snapshot') this.catchUp();
    if (event.type === 'report_removed') this.drop(event.id);
    if (event.type === 'report') {
      this.consider(event.report);
      this.refresh();
    }
  }

  private catchUp(): void {
    const cellIds = new Set<string | null>();
    const newestFirst = [...this.live.reports.values()]
      .filter(report => report.notebook === this.panel.context.path)
      .sort(byNewest);
    for (const report of newestFirst) {
      if (cellIds.has(report.cell_id)) this.seen.add(report.id);
      cellIds.add(report.cell_id);
      this.consider(report);
    }
    for (const id of this.pending.keys()) if (!this.live.reports.has(id)) this.drop(id);
    this.refresh();
  }

  /** Follows a capture of this notebook whose result the saved file cannot hold yet. */
  private consider(report: Report): void {
    const { path, contentsModel } = this.panel.context;
    const { id, cell_id: cellId } = report;
    if (report.notebook !== path || !cellId || this.seen.has(id)) return;
    this.seen.add(id);
    if (report.origin === 'magic' && report.state === 'working') this.ofMagic = { id, cellId };
    if (report.origin !== 'api') return;
    const unsaved = Date.parse(report.created) > Date.parse(contentsModel?.last_modified ?? '');
    if (report.state === 'working' || unsaved)
      this.pending.set(id, { cellId, ours: false, ran: true });
  }

  /** A magic shows its own result, unless its kernel dies first. */
  private onStatus(status: string): void {
    if (!this.ofMagic || !ENDED.includes(status)) return;
    const { id, cellId } = this.ofMagic;
    const pending = { cellId, ours: true, ran: true };
    this.ofMagic = undefined;
    // Only the kernel's reply gives a cell its number.
    const model = this.cellOf(pending)?.model as ICodeCellModel | undefined;
    if (model?.executionCount === null && this.live.reports.has(id)) {
      this.pending.set(id, pending);
      this.refresh();
    }
  }

  /** A cell that runs again is about to get outputs that a finished capture says nothing of. */
  private onRun(cell: Cell): void {
    if (this.ofMagic?.cellId === cell.model.id) this.ofMagic = undefined;
    const kernel = kernelOf(this.panel, this.live);
    const recording = kernel?.state === 'collecting' ? kernel.report_id : null;
    for (const [id, pending] of this.pending) {
      if (this.cellOf(pending) === cell) {
        if (pending.ran && id !== recording) this.drop(id);
        pending.ran = true;
      }
    }
  }

  private refresh(): void {
    for (const [id, pending] of this.pending) {
      const cell = this.cellOf(pending);
      // Moving a cell replaces its widget, and disposes of ours with the old one.
      if (cell && (pending.progress?.isDisposed ?? true)) {
        this.placeholder?.dispose();
        pending.progress = new CellProgress(cell, { live: this.live, reportId: id });
      }
      const report = this.live.reports.get(id);
      if (report && report.state !== 'working' && !pending.fetching) {
        void this.settle(report, pending);
      }
    }
  }

  private async settle(report: Report, pending: Pending): Promise<void> {
    pending.fetching = true;
    try {
      const outputs = this.target(report, pending) && (await fetchOutputs(report.id));
      const cell = this.target(report, pending);
      if (outputs && cell) {
        // In any other tab, a notebook marked as changed would be autosaved over the user's work.
        const { model } = this.panel.context;
        const dirty = pending.ours || model.dirty;
        showOutputs(cell, outputs);
        model.dirty = dirty;
      }
    } catch (error) {
      // The snapshot that follows a reconnection tries again.
      if (isOutage(error)) return void (pending.fetching = false);
    }
    this.drop(report.id);
  }

  /** The cell that should still get this report's outputs, if any. */
  private target(report: Report, pending: Pending): ICodeCellModel | null {
    const model = this.cellOf(pending)?.model as ICodeCellModel | undefined;
    if (!model || this.pending.get(report.id) !== pending) return null;
    if (pending.ours) return model;
    const sameCode = report.source?.endsWith(model.sharedModel.getSource());
    const shared = this.panel.context.model.collaborative;
    return sameCode && !shared && !showsReport(model, report.id) ? model : null;
  }

  private cellOf({ cellId }: Pending): Cell | undefined {
    if (this.panel.isDisposed) return undefined;
    const { widgets } = this.panel.content;
    return widgets.find(({ model }) => model?.id === cellId && model.type === 'code');
  }

  private drop(reportId: string): void {
    this.pending.get(reportId)?.progress?.dispose();
    this.pending.delete(reportId);
  }
}
