import type { JupyterFrontEndPlugin } from '@jupyterlab/application';

import { ILive, Live } from './api';
import doctor from './doctor';
import menu from './menu';
import notebook from './notebook';
import notices from './notices';
import panel from './panel';
import settings from './settings';
import share from './share';
import streamer from './streamer';
import viewer from './viewer';
import jobs from './viewer/set/files';

const live: JupyterFrontEndPlugin<Live> = {
  id: 'cellsight:live',
  description: "Follows the state of Cellsight's daemon.",
  provides: ILive,
  autoStart: true,
  activate: app => {
    const model = new Live(app.serviceManager.serverSettings);
    model.connect();
    return model;
  },
};

export default [
  live,
  notebook,
  panel,
  share,
  settings,
  doctor,
  notices,
  menu,
  ...viewer,
  jobs,
  ...streamer,
];
