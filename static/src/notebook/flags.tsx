/** The dialog that asks for a tool's flags. */
import { Dialog, showDialog } from '@jupyterlab/apputils';
import React, { type ReactNode } from 'react';

import type { Failure, Tool } from '../api';
import { FailureView } from '../ui/failure';

export interface FlagsQuestion {
  title: string;
  tool: Tool;
  flags: string;
  example: string;
  help: ReactNode;
  /** What accepting would lose. */
  warning?: string;
  accept: string;
  /** Why the last answer was refused. */
  failure?: Failure;
}

/** The flags as typed, or null if the user cancels. */
export async function askFlags(question: FlagsQuestion): Promise<string | null> {
  const { title, tool, example, help, warning, accept, failure } = question;
  let { flags } = question;
  const body = (
    <div className="cs-Flags">
      <label htmlFor="cs-Flags-input">Flags for {tool}</label>
      <input
        id="cs-Flags-input"
        className="jp-mod-styled"
        type="text"
        defaultValue={flags}
        placeholder={`None. For example: ${example}`}
        spellCheck={false}
        autoComplete="off"
        aria-describedby="cs-Flags-help"
        onChange={event => (flags = event.target.value)}
      />
      <p id="cs-Flags-help">{help}</p>
      {failure && <FailureView failure={failure} />}
      {warning && <p className="cs-Warning">{warning}</p>}
    </div>
  );
  const button = warning ? Dialog.warnButton : Dialog.okButton;
  const answer = await showDialog({
    title,
    body,
    buttons: [Dialog.cancelButton(), button({ label: accept })],
    focusNodeSelector: 'input',
  });
  return answer.button.accept ? flags : null;
}
