/** How a failure is shown: what happened, then what to do. */
import { Dialog, Notification, showDialog } from '@jupyterlab/apputils';
import React from 'react';

import { toFailure, type Failure } from '../api';
import { Prose } from './prose';
import { Retry } from './retry';

export function FailureView({
  failure,
  onRetry,
}: {
  failure: Failure;
  onRetry?: () => unknown;
}): JSX.Element {
  return (
    <div className="cs-Failure" role="alert">
      <div className="cs-Failure-message">{failure.message}</div>
      {failure.hint && (
        <div className="cs-Failure-hint">
          <Prose text={failure.hint} />
        </div>
      )}
      {onRetry && <Retry failure={failure} onRetry={onRetry} />}
    </div>
  );
}

/** A dialog for something thrown by what the user just asked for. */
export async function showFailure(title: string, error: unknown): Promise<void> {
  await showDetails(title, toFailure(error));
}

/** A notification, for a failure that the user was not waiting on. */
export function notifyFailure(
  title: string,
  failure: Failure,
  type: 'error' | 'warning' = 'error',
): string {
  return Notification.emit(`${title}: ${failure.message}`, type, {
    autoClose: false,
    actions: [{ label: 'Details', callback: () => void showDetails(title, failure) }],
  });
}

function showDetails(title: string, failure: Failure): Promise<unknown> {
  return showDialog({
    title,
    body: <FailureView failure={failure} />,
    buttons: [Dialog.okButton({ label: 'Close' })],
  });
}
