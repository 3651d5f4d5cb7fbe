/** What can be done to a report, other than viewing it. */
import type { JupyterFrontEnd } from '@jupyterlab/application';
import { Dialog, showDialog } from '@jupyterlab/apputils';
import React from 'react';

import { ApiError, request, type Report } from '../api';
import { download } from '../ui/download';

export async function downloadReport(app: JupyterFrontEnd, id: string): Promise<void> {
  const { name, path, file } = await request<Report>(`reports/${id}`);
  if (path === null) {
    throw new ApiError({
      message: `${file} is outside the folder that Jupyter serves.`,
      reason: 'outside_root',
      hint: 'Copy it into that folder, or fetch it from the server in another way.',
    });
  }
  const answer = await showDialog({
    title: 'Download this report?',
    body: (
      <div className="cs-Question">
        <p className="cs-Question-subject">{name}</p>
        <p className="cs-Warning">
          A report holds environment variables, which may include tokens and passwords. Share it
          only with people who may see them.
        </p>
      </div>
    ),
    buttons: [Dialog.cancelButton(), Dialog.okButton({ label: 'Download' })],
  });
  if (!answer.button.accept) return;
  download(await app.serviceManager.contents.getDownloadUrl(path), name);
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
