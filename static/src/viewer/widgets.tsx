import { ReactWidget } from '@jupyterlab/ui-components';
import React from 'react';

import type { Report } from '../api';
import { compareIcon, TOOL_ICONS } from '../icons';
import type { Pair } from './compare/pages';
import { CompareView } from './compare/view';
import { ReportView, Target } from './report';
import { Services, ServicesContext } from './services';

/** On the tab's handle, for its context menu. */
export const HANDLE_CLASS = 'cs-viewer-handle';

/** The content of one of the viewer's tabs. */
export abstract class ViewerTab extends ReactWidget {
  private revision = 0;

  constructor(private readonly services: Services) {
    super();
    this.addClass('cs-viewer');
    this.node.tabIndex = -1;
  }

  /** Loads everything again. */
  readonly refresh = (): void => {
    this.revision++;
    this.update();
  };

  protected abstract view(): JSX.Element;

  protected render(): JSX.Element {
    return (
      <ServicesContext.Provider key={this.revision} value={this.services}>
        {this.view()}
      </ServicesContext.Provider>
    );
  }
}

export class ReportTab extends ViewerTab {
  constructor(
    services: Services,
    private target: Target,
  ) {
    super(services);
    this.title.icon = TOOL_ICONS.nsys;
  }

  setTarget(target: Target): void {
    this.target = target;
    this.refresh();
  }

  protected view(): JSX.Element {
    return <ReportView target={this.target} onFound={this.name} onRefresh={this.refresh} />;
  }

  private readonly name = (report: Report): void => {
    this.title.icon = TOOL_ICONS[report.tool];
    this.title.label = report.name;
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
  }

  protected view(): JSX.Element {
    return <CompareView pair={this.pair} onNamed={this.name} onRefresh={this.refresh} />;
  }

  private readonly name = (before: Report, after: Report): void => {
    this.title.caption = `${before.name} → ${after.name}`;
  };
}
