/** The page's frame: one row of tabs, which fills the window. */

import { TabBarSvg } from '@jupyterlab/ui-components';
import { TabPanel, Widget } from '@lumino/widgets';

import { createThemeButton } from './theme';

export class Shell {
  private readonly panel = new TabPanel({ renderer: TabBarSvg.defaultRenderer });
  private readonly tabs = new Map<string, Widget>();

  constructor() {
    const { panel } = this;
    panel.addClass('cs-page');
    panel.currentChanged.connect(this.retitle);
    panel.currentChanged.connect(() => panel.currentWidget?.activate());
    Widget.attach(panel, document.body);
    document.body.append(createThemeButton());
    addEventListener('resize', () => panel.update());
  }

  /** Brings the tab called `key` to the front, and creates it if it is not there. */
  show(key: string, create: () => Widget): void {
    let tab = this.tabs.get(key);
    if (!tab?.parent) {
      tab?.dispose();
      tab = create();
      tab.title.closable = true;
      tab.title.changed.connect(this.retitle);
      this.tabs.set(key, tab);
      this.panel.addWidget(tab);
    }
    this.panel.currentWidget = tab;
  }

  /** Takes the close button off the tabs so far, as nothing could open them again. */
  keepOpenTabs(): void {
    for (const tab of this.tabs.values()) tab.title.closable = false;
  }

  showFirst(): void {
    this.panel.currentIndex = 0;
  }

  private readonly retitle = (): void => {
    const label = this.panel.currentWidget?.title.label;
    document.title = label ? `${label} – Cellsight` : 'Cellsight';
  };
}
