import { ReactWidget } from '@jupyterlab/ui-components';
import { Signal } from '@lumino/signaling';
import React from 'react';

import { describePair, folderOf, placeOf, tellApart, type Report } from '../api';
import { compareIcon, TOOL_ICONS } from '../icons';
import { ActivatedContext } from './common/current';
import type { Pair } from './compare/pages';
import { CompareView } from './compare/view';
import { ReportView, Target } from './report';
import { Services, ServicesContext } from './services';

/** On the tab's handle, for its context menu. */
export const HANDLE_CLASS = 'cs-viewer-handle';

/** The content of one of the viewer's tabs. */
export abstract class ViewerTab extends ReactWidget {
  private static readonly open = new Set<ViewerTab>();

  /** What it shows, once that is known. */
  reports: Report[] = [];
  private revision = 0;
  private readonly activated = new Signal<this, void>(this);

  constructor(private readonly services: Services) {
    super();
    this.addClass('cs-viewer');
    this.node.tabIndex = -1;
    ViewerTab.open.add(this);
  }

  override dispose(): void {
    if (ViewerTab.open.delete(this)) ViewerTab.nameAll();
    super.dispose();
  }

  /** Loads everything again. */
  readonly refresh = (): void => {
    this.revision++;
    this.update();
  };

  protected abstract view(): JSX.Element;

  /** Sets the title from the names of `reports`, which tell them from those of all other tabs. */
  protected entitle?(names: string[]): void;

  protected setReports(reports: Report[]): void {
    this.reports = reports;
    ViewerTab.nameAll();
  }

  private static nameAll(): void {
    const all = [...ViewerTab.open].flatMap(tab => tab.reports);
    for (const tab of ViewerTab.open) {
      if (tab.reports.length > 0) tab.entitle?.(tellApart(tab.reports, all));
    }
  }

  protected override onActivateRequest(): void {
    this.activated.emit();
  }

  protected render(): JSX.Element {
    return (
      <ServicesContext.Provider key={this.revision} value={this.services}>
        <ActivatedContext.Provider value={this.activated}>{this.view()}</ActivatedContext.Provider>
      </ServicesContext.Provider>
    );
  }
}

export class ReportTab extends ViewerTab {
  readonly found = new Signal<this, void>(this);

  constructor(
    services: Services,
    private target: Target,
  ) {
    super(services);
    this.title.icon = TOOL_ICONS.nsys;
    if ('id' in target) this.title.label = 'Report';
    // Left open, it would list its file again at the next reload.
    services.live.event.connect((_, event) => {
      if (event.type === 'report_removed' && event.id === this.reports[0]?.id)
        this.parent?.dispose();
    }, this);
  }

  setTarget(target: Target): void {
    this.target = target;
    this.refresh();
  }

  protected view(): JSX.Element {
    return <ReportView target={this.target} onFound={this.name} onRefresh={this.refresh} />;
  }

  protected override entitle([name]: string[]): void {
    const [report] = this.reports;
    this.title.icon = TOOL_ICONS[report.tool];
    // JupyterLab renames a document whose label is changed, so the style sheet adds the folder.
    this.title.dataset = { ...this.title.dataset, folder: folderOf(name) };
    if ('id' in this.target) {
      this.title.label = report.name;
      this.title.caption = placeOf(report);
    }
  }

  private readonly name = (report: Report | null): void => {
    this.setReports(report ? [report] : []);
    this.found.emit();
  };
}

export class CompareTab extends ViewerTab {
  constructor(
    services: Services,
    private readonly pair: Pair,
  ) {
    super(services);
    this.title.icon = compareIcon;
    this.title.label = 'Comparison';
    this.title.className = 'cs-compare-handle';
  }

  protected view(): JSX.Element {
    return <CompareView pair={this.pair} onNamed={this.name} onRefresh={this.refresh} />;
  }

  protected override entitle([before, after]: string[]): void {
    this.title.label = `${describePair(before, after)} · Comparison`;
    this.title.caption = this.reports.map(placeOf).join(' → ');
  }

  private readonly name = (before: Report, after: Report): void => this.setReports([before, after]);
}
