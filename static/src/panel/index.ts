import { ILayoutRestorer, type JupyterFrontEndPlugin } from '@jupyterlab/application';
import { IFileBrowserFactory } from '@jupyterlab/filebrowser';
import { downloadIcon, listIcon } from '@jupyterlab/ui-components';

import { ILive, type Live } from '../api';
import { Commands } from '../commands';
import { profileIcon } from '../icons';
import { showFailure } from '../ui/failure';
import { downloadReport } from './actions';
import { downloadManifestsToo } from './manifests';
import { ReportsPanel } from './panel';
import { addPinCommand } from './pins';

/** Under the table of contents. */
const SIDEBAR_RANK = 450;

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'cellsight:panel',
  description: 'Lists reports in a side panel.',
  requires: [ILive],
  optional: [ILayoutRestorer, IFileBrowserFactory],
  autoStart: true,
  activate: (
    app,
    live: Live,
    restorer: ILayoutRestorer | null,
    browsers: IFileBrowserFactory | null,
  ) => {
    const panel = new ReportsPanel(app, live);
    panel.id = 'cs-reports';
    panel.title.icon = profileIcon;
    panel.title.caption = 'Nsight Reports';
    panel.node.setAttribute('role', 'region');
    panel.node.setAttribute('aria-label', panel.title.caption);
    app.shell.add(panel, 'left', { rank: SIDEBAR_RANK });
    restorer?.add(panel, panel.id);
    if (browsers) downloadManifestsToo(app, browsers);
    addPinCommand(app, live);

    app.commands.addCommand(Commands.showReports, {
      label: 'Show reports',
      icon: listIcon,
      execute: () => app.shell.activateById(panel.id),
    });
    app.commands.addCommand(Commands.download, {
      label: 'Download Report…',
      icon: downloadIcon,
      execute: ({ id }) =>
        downloadReport(app, id as string).catch(error =>
          showFailure('Could not download the report', error),
        ),
    });
  },
};
export default plugin;
