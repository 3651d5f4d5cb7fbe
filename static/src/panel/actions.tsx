/** What can be done to a report, other than viewing it. */
import type { JupyterFrontEnd } from '@jupyterlab/application';
import { Dialog, showDialog } from '@jupyterlab/apputils';
import { PathExt, URLExt } from '@jupyterlab/coreutils';
import React from 'react';

import { API_PATH, ApiError, request, requestRaw, type Report } from '../api';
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
  const report = await request<Report>(`reports/${id}`);
  const name = PathExt.basename(report.path ?? report.file);
  const answer = await showDialog({
    title: 'Download this report?',
    body: (
      <div className="cs-Question">
        <p className="cs-Question-subject">{name}</p>
        <p className="cs-Warning">
          A report holds environment variables, which may include tokens and passwords. Share it
          only with people who may see them.
        </p>
        {report.cells && (
          <p>Its manifest comes as a second file, with the code that ran. Keep the two together.</p>
        )}
      </div>
    ),
    buttons: [Dialog.cancelButton(), Dialog.okButton({ label: 'Download' })],
  });
  if (!answer.button.accept) return;
  download(await findUrl(app, report), name);
  if (report.cells) await downloadManifest(id, name);
}

export async function deleteReport({ id, name, origin }: Report): Promise<void> {
  const answer = await showDialog({
    title: 'Delete this report?',
    body: (
      <div className="cs-Question">
        <p className="cs-Question-subject">{name}</p>
        <p>It leaves this list. If its file is deleted too, that cannot be undone.</p>
      </div>
    ),
    // A file that the user brought is theirs to keep, unless they say otherwise.
    checkbox: { label: 'Delete the file too', checked: origin !== 'file' },
    buttons: [Dialog.cancelButton(), Dialog.warnButton({ label: 'Delete' })],
    defaultButton: 0,
  });
  if (!answer.button.accept) return;
  await request(`reports/${id}`, { method: 'DELETE', query: { file: !!answer.isChecked } });
}
