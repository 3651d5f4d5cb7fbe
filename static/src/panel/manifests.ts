/** Makes the file browser's Download bring each report's manifest along. */
import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { IFileBrowserFactory } from '@jupyterlab/filebrowser';

import { download } from '../ui/download';

export const MANIFEST_SUFFIX = '.cellsight.json';

export function downloadManifestsToo(app: JupyterFrontEnd, browsers: IFileBrowserFactory): void {
  app.commands.commandExecuted.connect((_, { id }) => {
    const browser = browsers.tracker.currentWidget;
    if (id !== 'filebrowser:download' || !browser) return;
    const chosen = new Set(Array.from(browser.selectedItems(), item => item.path));
    for (const { path, name } of browser.model.items()) {
      const report = path.slice(0, -MANIFEST_SUFFIX.length);
      if (path.endsWith(MANIFEST_SUFFIX) && chosen.has(report) && !chosen.has(path)) {
        void app.serviceManager.contents.getDownloadUrl(path).then(url => download(url, name));
      }
    }
  });
}
