/** Notifications: what is wrong with the installation, failed launches, and magics' reports. */
import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { Notification } from '@jupyterlab/apputils';

import manifest from '../package.json';
import { ILive, request, toFailure } from './api';
import type { Kernel, Live, Report, Status } from './api';
import { Commands } from './commands';
import { notifyFailure } from './ui/failure';

const ANNOUNCEMENT_MS = 15_000;

async function handshake(live: Live): Promise<void> {
  let status: Status;
  try {
    status = await request<Status>('status');
  } catch (error) {
    const notice = notifyFailure('Cellsight is not available', toFailure(error));
    live.event.connect((_, { type }) => type === 'snapshot' && Notification.dismiss(notice));
    return;
  }
  if (status.version !== manifest.version) {
    notifyFailure('Cellsight', {
      message: `The server runs version ${status.version}, but this page has ${manifest.version}.`,
      reason: 'version_mismatch',
      hint: 'Restart Jupyter, then reload the page.',
    });
  }
  for (const message of status.warnings) {
    notifyFailure('Cellsight', { message, reason: 'warning' }, 'warning');
  }
}

function announceReport(app: JupyterFrontEnd, report: Report): void {
  if (report.state === 'failed') {
    if (report.error) notifyFailure('Profiling failed', report.error);
    return;
  }
  const open = () => void app.commands.execute(Commands.openReport, { id: report.id });
  Notification.success(`New report: ${report.name}`, {
    autoClose: ANNOUNCEMENT_MS,
    actions: [{ label: 'Open', displayType: 'accent', callback: open }],
  });
}

/** Announces changes only: what was already so when the page loaded is not news. */
function announceChanges(app: JupyterFrontEnd, live: Live): void {
  const unfinished = new Set<string>();
  const launchErrors = new Map<string, string | undefined>();
  const onReport = (report: Report) => {
    // A capture of a cell shows under that cell.
    if (report.origin !== 'magic') return;
    if (report.state === 'working') unfinished.add(report.id);
    else if (unfinished.delete(report.id)) announceReport(app, report);
  };
  const onKernel = ({ id, error }: Kernel, announce: boolean) => {
    if (announce && error && error.message !== launchErrors.get(id)) {
      notifyFailure('The kernel started without profiling', error);
    }
    launchErrors.set(id, error?.message);
  };
  const catchUp = () => {
    live.reports.forEach(onReport);
    live.kernels.forEach(kernel => onKernel(kernel, false));
  };
  catchUp();
  live.event.connect((_, event) => {
    if (event.type === 'snapshot') catchUp();
    if (event.type === 'report') onReport(event.report);
    if (event.type === 'kernel') onKernel(event.kernel, true);
    if (event.type === 'kernel_removed') launchErrors.delete(event.id);
  });
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'cellsight:notices',
  description: 'Checks the server at start-up, and announces reports and failed launches.',
  requires: [ILive],
  autoStart: true,
  activate: (app, live: Live) => {
    announceChanges(app, live);
    void app.restored.then(() => handshake(live));
  },
};
export default plugin;
