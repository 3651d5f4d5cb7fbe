/**
 * A line of progress under a cell's output. It is a widget and not an output, so that it can never
 * be saved with the notebook, nor cleared by the cell.
 */
import type { Cell } from '@jupyterlab/cells';
import { ReactWidget } from '@jupyterlab/ui-components';
import type { PanelLayout } from '@lumino/widgets';
import React from 'react';

import { useLive, type Live } from '../api';
import { showFailure } from '../ui/failure';
import { activityOf, ActivityView } from '../ui/progress';
import { stopCapture } from './kernel';

interface Subject {
  live: Live;
  reportId: string;
}

/** A capture that has yet to begin. */
interface Queued {
  cancel: () => void;
}

export class CellProgress extends ReactWidget {
  constructor(
    cell: Cell,
    private readonly subject: Subject | Queued,
  ) {
    super();
    this.addClass('cs-CellProgress');
    void cell.ready.then(() => {
      if (this.isDisposed || cell.isDisposed) return;
      (cell.layout as PanelLayout).addWidget(this);
      // The user has just asked for it, and a long cell would hide all that follows.
      if ('cancel' in subject) this.node.scrollIntoView({ block: 'nearest' });
    });
  }

  render(): JSX.Element {
    const { subject } = this;
    return 'cancel' in subject ? <Waiting {...subject} /> : <ReportProgress {...subject} />;
  }
}

function Waiting({ cancel }: Partial<Queued>): JSX.Element {
  return (
    <>
      <ActivityView text="Waiting to profile…" />
      {cancel && (
        <button className="cs-Link" onClick={cancel}>
          Cancel
        </button>
      )}
    </>
  );
}

function ReportProgress({ live, reportId }: Subject): JSX.Element {
  useLive(live);
  const report = live.reports.get(reportId);
  if (!report) return <Waiting />;
  const activity = activityOf(report, live);
  const stop = () =>
    void stopCapture(report.kernel_id!, reportId).catch(error =>
      showFailure('Could not stop the capture', error),
    );
  return (
    <>
      <ActivityView {...activity} />
      {activity.recording && (
        <button className="cs-Link" onClick={stop}>
          Stop recording
        </button>
      )}
    </>
  );
}
