/** "Open with Nsight GUI": a report in NVIDIA's own GUI, through Nsight Streamer. */
import {
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin,
} from '@jupyterlab/application';
import { WidgetTracker } from '@jupyterlab/apputils';
import { IFileBrowserFactory } from '@jupyterlab/filebrowser';
import { refreshIcon } from '@jupyterlab/ui-components';

import { ILive, REPORT_EXTENSIONS, request, type Live, type Report } from '../api';
import { Commands } from '../commands';
import { guiIcon } from '../icons';
import { showFailure } from '../ui/failure';
import { showInMainArea } from '../ui/main-area';
import { GuiSession } from './session';
import { GuiTab, TAB_TYPE } from './tab';

const REFRESH_COMMAND = 'cellsight:refresh-gui';

function isReport(path: string): boolean {
  return Object.values(REPORT_EXTENSIONS).some(endings => endings.some(end => path.endsWith(end)));
}

function activate(
  app: JupyterFrontEnd,
  live: Live,
  browsers: IFileBrowserFactory | null,
  restorer: ILayoutRestorer | null,
): void {
  const tabs = new WidgetTracker<GuiTab>({ namespace: TAB_TYPE });

  function showReport(id: string, name = live.reports.get(id)?.name): void {
    let tab = tabs.find(({ session }) => session.reportId === id);
    if (!tab) {
      const openViewer = () => {
        void app.commands.execute(Commands.openReport, { id });
        tab?.close();
      };
      tab = new GuiTab(new GuiSession(id, live), name, openViewer);
      void tabs.add(tab);
    }
    showInMainArea(app, tab);
  }

  async function showFile(path: string): Promise<void> {
    try {
      const body = { path, wait: false };
      const report = await request<Report>('reports', { method: 'POST', body });
      showReport(report.id, report.name);
    } catch (error) {
      await showFailure(`Cannot open ${path}`, error);
    }
  }

  function selectedFiles(): string[] {
    const items = Array.from(browsers?.tracker.currentWidget?.selectedItems() ?? []);
    return items.map(item => item.path).filter(isReport);
  }

  app.commands.addCommand(Commands.openGui, {
    label: 'Open with Nsight GUI',
    caption: "Show the report in NVIDIA's own GUI, in a Docker container",
    icon: guiIcon,
    isVisible: ({ id, path }) =>
      !!live.settings.ui?.enabled && (!!(id ?? path) || selectedFiles().length > 0),
    execute: async ({ id, path }) => {
      if (typeof id === 'string') return showReport(id);
      for (const file of typeof path === 'string' ? [path] : selectedFiles()) await showFile(file);
    },
  });
  app.contextMenu.addItem({
    command: Commands.openGui,
    selector: '.jp-DirListing-item[data-isdir="false"]',
    rank: 1.5,
  });

  app.commands.addCommand(REFRESH_COMMAND, {
    label: 'Refresh Tab',
    icon: refreshIcon,
    execute: () => {
      const clicked = app.contextMenuHitTest(node => node.dataset.type === TAB_TYPE);
      const tab = tabs.find(({ id }) => id === clicked?.dataset.id) ?? tabs.currentWidget;
      tab?.session.refresh();
    },
  });
  app.contextMenu.addItem({
    command: REFRESH_COMMAND,
    selector: `.lm-TabBar-tab[data-type="${TAB_TYPE}"]`,
    rank: 0,
  });

  void restorer?.restore(tabs, {
    command: Commands.openGui,
    args: ({ session }) => ({ id: session.reportId }),
    name: ({ session }) => session.reportId,
  });
}

const plugins: JupyterFrontEndPlugin<unknown>[] = [
  {
    id: 'cellsight:gui',
    description: "Shows reports in NVIDIA's own GUI, through Nsight Streamer.",
    autoStart: true,
    requires: [ILive],
    optional: [IFileBrowserFactory, ILayoutRestorer],
    activate,
  },
];
export default plugins;
