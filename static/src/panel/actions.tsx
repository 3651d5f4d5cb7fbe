/** What can be done to a report, other than viewing it. */
import type { JupyterFrontEnd } from '@jupyterlab/application';
import { Dialog, showDialog } from '@jupyterlab/apputils';
import { PathExt, URLExt } from '@jupyterlab/coreutils';
import React from 'react';

import { API_PATH, ApiError, fetchReport, hasLostFile, placeOf } from '../api';
import { request, requestRaw, requireFile, type Report } from '../api';
import { Commands } from '../commands';
import { download } from '../ui/download';
import { MANIFEST_SUFFIX } from './manifests';

/** The address of a report's file, wherever it is. A link cannot send the XSRF header. */
async function findUrl(app: JupyterFrontEnd, { id, path, linked }: Report): Promise<string> {
  const { contents, serverSettings } = app.serviceManager;
  const served = await contents.getDownloadUrl(path ?? '');
  const own = URLExt.join(serverSettings.baseUrl, API_PATH, 'reports', id, 'file');
  return path === null || linked ? own + URLExt.parse(served).search : served;
}

async function downloadManifest(id: string, name: string): Promise<void> {
  try {
    const href = URL.createObjectURL(await (await requestRaw(`reports/${id}/manifest`)).blob());
    download(href, name + MANIFEST_SUFFIX);
    URL.revokeObjectURL(href);
  } catch (error) {
    if (!(error instanceof ApiError && error.reason === 'no_manifest')) throw error;
  }
}

export async function downloadReport(app: JupyterFrontEnd, id: string): Promise<void> {
  const report = await requireFile(id);
  const name = PathExt.basename(placeOf(report));
  const answer = await showDialog({
    title: 'Download this report?',
    body: (
      <div className="cs-Question">
        <p className="cs-Question-subject">{placeOf(report)}</p>
        <p className="cs-Warning">
          A report holds environment variables, which may include tokens and passwords. Share it
          only with people who may see them. An export leaves them out.
        </p>
        {report.cells && (
          <p>Its manifest comes as a second file, with the code that ran. Keep the two together.</p>
        )}
      </div>
    ),
    buttons: [
      Dialog.cancelButton(),
      Dialog.okButton({ label: 'Export instead…', actions: ['export'] }),
      Dialog.okButton({ label: 'Download' }),
    ],
  });
  if (!answer.button.accept) return;
  if (answer.button.actions.includes('export')) {
    await app.commands.execute(Commands.exportReport, { id });
    return;
  }
  // A browser says little when a download fails, and the question may have been open for long.
  download(await findUrl(app, await requireFile(id)), name);
  if (report.cells) await downloadManifest(id, name);
}

export async function deleteReport(id: string): Promise<void> {
  const report = await fetchReport(id);
  const isLost = hasLostFile(report);
  const answer = await showDialog({
    title: 'Delete this report?',
    body: (
      <div className="cs-Question">
        <p className="cs-Question-subject">{placeOf(report)}</p>
        {isLost ? (
          <p className="cs-Warning">
            Its file is no longer there, so the report only leaves this list. If the file was moved,
            it stays where it is now.
          </p>
        ) : (
          <p>It leaves this list. If its file is deleted too, that cannot be undone.</p>
        )}
      </div>
    ),
    // A file that the user brought is theirs to keep, unless they say otherwise.
    checkbox: isLost ? null : { label: 'Delete the file too', checked: report.origin !== 'file' },
    buttons: [Dialog.cancelButton(), Dialog.warnButton({ label: 'Delete' })],
    defaultButton: 0,
  });
  if (!answer.button.accept) return;
  // The daemon takes a file that has gone for deleted, but it may only have been moved.
  if (answer.isChecked && report.state === 'ready') await requireFile(id);
  await request(`reports/${id}`, { method: 'DELETE', query: { file: !!answer.isChecked } });
}
