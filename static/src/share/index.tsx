/** Saves a page or a trace that is safe to share. */
import type { JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { Dialog, Notification, showDialog } from '@jupyterlab/apputils';
import { URLExt } from '@jupyterlab/coreutils';
import React from 'react';

import { API_PATH, request, requestRaw, requireFile } from '../api';
import { Commands } from '../commands';
import { download } from '../ui/download';
import { showFailure } from '../ui/failure';
import type { Exported } from './button';
import { exportIcon } from './icon';

const TRACE = 'Perfetto trace';

interface Offer {
  name: string;
  /** The name of the file to save, less its suffix. */
  stem: string;
  route: string;
  query?: Record<string, string>;
  hasTrace: boolean;
}

const stemOf = (name: string) => name.replace(/\.(nsys-rep|ncu-rep|qdrep|qdstrm|sqlite)$/, '');

const fetchSet = (id: string) => request<{ name: string }>(`sets/${id}`);

async function describe(of: Exported): Promise<Offer> {
  if ('base' in of) {
    const query = { base: of.base, new: of.new };
    const find = of.sets ? fetchSet : requireFile;
    const names = await Promise.all([of.base, of.new].map(async id => (await find(id)).name));
    const route = of.sets ? 'set-comparison' : 'compare';
    const stem = names.map(stemOf).join('-vs-');
    return { name: names.join(' → '), stem, route, query, hasTrace: false };
  }
  if ('set' in of) {
    const { name } = await fetchSet(of.set);
    return { name, stem: stemOf(name), route: `sets/${of.set}`, hasTrace: true };
  }
  const { name, tool } = await requireFile(of.id);
  return { name, stem: stemOf(name), route: `reports/${of.id}`, hasTrace: tool === 'nsys' };
}

async function savePage({ stem, route, query }: Offer, no_source: boolean): Promise<void> {
  const response = await requestRaw(`${route}/export/html`, { query: { ...query, no_source } });
  const href = URL.createObjectURL(await response.blob());
  download(href, `${stem}.html`);
  URL.revokeObjectURL(href);
}

/** A trace can be larger than a tab's memory, so a link saves it. */
async function saveTrace(app: JupyterFrontEnd, offer: Offer, no_source: boolean): Promise<void> {
  // A link cannot show why it failed, nor send the XSRF header.
  await request(`${offer.route}/summary`);
  const { contents, serverSettings } = app.serviceManager;
  const query = new URLSearchParams(URLExt.parse(await contents.getDownloadUrl('')).search);
  query.set('no_source', `${no_source}`);
  const url = URLExt.join(serverSettings.baseUrl, API_PATH, offer.route, 'export/perfetto');
  download(`${url}?${query}`, `${offer.stem}.pftrace`);
}

async function exportReport(app: JupyterFrontEnd, of: Exported): Promise<void> {
  const offer = await describe(of);
  const { button, isChecked } = await showDialog({
    title: 'Export to share',
    body: (
      <div className="cs-Question">
        <p className="cs-Question-subject">{offer.name}</p>
        <p>
          The <b>web page</b> is one small file with the findings, tables and pictures. It opens in
          any browser, offline.
        </p>
        {offer.hasTrace && (
          <p>
            The <b>Perfetto trace</b> has every event, to zoom into at ui.perfetto.dev.
          </p>
        )}
        <p>
          An export leaves out environment variables and the program’s output. It keeps the names of
          ranges, kernels, functions and files.
        </p>
      </div>
    ),
    checkbox: { label: 'Include the code', checked: true },
    buttons: [
      Dialog.cancelButton(),
      ...(offer.hasTrace ? [Dialog.okButton({ label: TRACE })] : []),
      Dialog.okButton({ label: 'Web page' }),
    ],
  });
  if (!button.accept) return;
  const notice = Notification.emit(`Exporting ${offer.name}…`, 'in-progress', { autoClose: false });
  const saving =
    button.label === TRACE ? saveTrace(app, offer, !isChecked) : savePage(offer, !isChecked);
  await saving.finally(() => Notification.dismiss(notice));
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'cellsight:share',
  description: 'Exports reports in forms that are safe to share.',
  autoStart: true,
  activate: app => {
    app.commands.addCommand(Commands.exportReport, {
      label: 'Export to Share…',
      icon: exportIcon,
      execute: args =>
        exportReport(app, args as Exported).catch(error => showFailure('Could not export', error)),
    });
  },
};
export default plugin;
