/** The file browser's way to a job: a folder, or several reports, and the context menu. */

import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { IFileBrowserFactory } from '@jupyterlab/filebrowser';
import type { Contents } from '@jupyterlab/services';

import { REPORT_EXTENSIONS } from '../../api';
import { Commands } from '../../commands';
import { compareIcon } from '../../icons';
import { largest } from '../common/units';
import { jobIcon } from './set-tabs';

const OPEN = 'cellsight:open-selection-as-job';
const COMPARE = 'cellsight:compare-selection-as-jobs';
const EXTENSIONS = [...REPORT_EXTENSIONS.nsys, '.qdstrm', '.sqlite'];
/** Just below Open and Open With. */
const MENU_RANK = 1.5;

const isFolder = (item: Contents.IModel) => item.type === 'directory';
const isReport = (item: Contents.IModel) =>
  !isFolder(item) && EXTENSIONS.some(extension => item.name.endsWith(extension));

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'cellsight:jobs',
  description: 'Opens folders and reports of the file browser as jobs.',
  optional: [IFileBrowserFactory],
  autoStart: true,
  activate: ({ commands, contextMenu, serviceManager }, browsers: IFileBrowserFactory | null) => {
    // Whatever else is selected, such as the manifests between the reports, is left out.
    const selected = (wanted: (item: Contents.IModel) => boolean) =>
      [...(browsers?.tracker.currentWidget?.selectedItems() ?? [])].filter(wanted);
    const sourceOf = (items: Contents.IModel[]) => ({
      paths: items.map(item => serviceManager.contents.localPath(item.path)).sort(),
    });
    // A folder's own time changes whenever Jupyter looks for checkpoints in it.
    const writtenAt = async ({ path }: Contents.IModel) => {
      const items = (await serviceManager.contents.get(path)).content as Contents.IModel[];
      return largest(items.filter(isReport), item => Date.parse(item.last_modified));
    };
    commands.addCommand(OPEN, {
      label: 'Open as One Job',
      caption: 'Open Nsight Systems reports as the ranks of one job',
      icon: jobIcon,
      isVisible: () => selected(isFolder).length > 0 || selected(isReport).length > 1,
      execute: () =>
        commands.execute(
          Commands.openSet,
          sourceOf([...selected(isFolder), ...selected(isReport)]),
        ),
    });
    commands.addCommand(COMPARE, {
      label: 'Compare as Two Jobs',
      icon: compareIcon,
      isVisible: () => selected(isFolder).length === 2,
      execute: async () => {
        const folders = selected(isFolder);
        const [one, other] = await Promise.all(folders.map(writtenAt));
        const [older, newer] = (one <= other ? folders : folders.reverse()).map(folder =>
          sourceOf([folder]),
        );
        await commands.execute(Commands.compareSets, { base: older, new: newer });
      },
    });
    for (const command of [OPEN, COMPARE]) {
      contextMenu.addItem({ command, selector: '.jp-DirListing-item', rank: MENU_RANK });
    }
  },
};
export default plugin;
