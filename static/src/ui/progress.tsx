import React from 'react';

import { TOOL_NAMES, type Live, type Report } from '../api';

export interface Activity {
  text: string;
  fraction?: number | null;
  recording?: boolean;
}

/** What the daemon is doing with an unfinished report. */
export function activityOf(report: Report, live: Live): Activity {
  if (!live.connected) return { text: 'Reconnecting to the server…' };
  const kernel = live.kernels.get(report.kernel_id ?? '');
  if (kernel?.state === 'collecting' && kernel.report_id === report.id) {
    return { text: `Recording with ${TOOL_NAMES[report.tool]}…`, recording: true };
  }
  const text = report.state === 'working' ? 'Writing the report…' : 'Reading the report…';
  return { text, fraction: live.progress.get(report.id)?.fraction };
}

export function ActivityView({ text, fraction, recording }: Activity): JSX.Element {
  return (
    <span className="cs-Activity" role="status">
      <span className={recording ? 'cs-Activity-recording' : 'cs-Activity-spinner'} />
      {text}
      {!!fraction && <progress value={fraction} aria-label={text} />}
    </span>
  );
}
