import { ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { MainAreaWidget, WidgetTracker } from '@jupyterlab/apputils';
import { ReactWidget, settingsIcon } from '@jupyterlab/ui-components';
import type { Widget } from '@lumino/widgets';
import React from 'react';

import { ILive, type Live } from '../api';
import { Commands } from '../commands';
import { showInMainArea } from '../ui/main-area';
import { SettingsPage } from './form';

const TITLE = 'Cellsight settings';

function createTab(live: Live): Widget {
  const tab = new MainAreaWidget({ content: ReactWidget.create(<SettingsPage live={live} />) });
  tab.id = 'cs-settings';
  tab.content.addClass('cs-Settings');
  tab.title.label = TITLE;
  tab.title.icon = settingsIcon;
  return tab;
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'cellsight:settings',
  description: "Edits the daemon's settings.",
  requires: [ILive],
  optional: [ILayoutRestorer],
  autoStart: true,
  activate: (app, live: Live, restorer: ILayoutRestorer | null) => {
    const tracker = new WidgetTracker({ namespace: 'cellsight-settings' });
    app.commands.addCommand(Commands.settings, {
      label: TITLE,
      icon: settingsIcon,
      execute: async () => {
        const tab = tracker.find(() => true) ?? createTab(live);
        showInMainArea(app, tab);
        if (!tracker.has(tab)) await tracker.add(tab);
      },
    });
    void restorer?.restore(tracker, { command: Commands.settings, name: () => 'form' });
  },
};
export default plugin;
