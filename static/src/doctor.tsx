/** The dialog that shows the doctor's checks. */
import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { Dialog, showDialog } from '@jupyterlab/apputils';
import React from 'react';

import type { Check } from './api';
import { Commands } from './commands';
import { doctorIcon } from './icons';
import { FailureView } from './ui/failure';
import { useReply } from './ui/hooks';
import { ActivityView } from './ui/progress';
import { Prose } from './ui/prose';

const STATUS_WORDS = { ok: 'OK', warn: 'Warning', fail: 'Failed' };

function Checks(): JSX.Element {
  const { value, failure, retry } = useReply<{ checks: Check[] }>('doctor');
  if (failure) return <FailureView failure={failure} onRetry={retry} />;
  if (!value) return <ActivityView text="Checking the server…" />;
  return (
    <table aria-label="Checks">
      <tbody>
        {value.checks.map(({ id, title, status, detail, fix }) => (
          <tr key={id} data-status={status}>
            <td className="cs-Doctor-status">{STATUS_WORDS[status]}</td>
            <th scope="row">{title}</th>
            <td>
              {detail}
              {fix && (
                <div className="cs-Doctor-fix">
                  <b>Fix:</b> <Prose text={fix} />
                </div>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: 'cellsight:doctor',
  description: 'Checks whether the server can profile.',
  autoStart: true,
  activate: app => {
    app.commands.addCommand(Commands.doctor, {
      label: 'Doctor…',
      caption: 'Check the tools, the driver and permissions on the server',
      icon: doctorIcon,
      execute: () =>
        showDialog({
          title: 'Cellsight doctor',
          body: (
            <div className="cs-Doctor">
              <Checks />
            </div>
          ),
          buttons: [Dialog.okButton({ label: 'Close' })],
        }),
    });
  },
};
export default plugin;
