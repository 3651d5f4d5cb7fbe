import React, { ReactNode } from 'react';

import { useLive } from '../api';
import { Notice } from './common/states';
import { useServices } from './services';

/** The progress of whichever of the reports `ids` is being recorded or read. */
export function Working({
  title,
  ids,
  children,
}: {
  title: string;
  ids: string[];
  children?: ReactNode;
}): JSX.Element {
  const { live } = useServices();
  useLive(live);
  const progress = ids.map(id => live.progress.get(id)).find(Boolean);
  const recording = ids.some(id => live.reports.get(id)?.state === 'working');
  return (
    <Notice title={title}>
      <progress aria-label={title} value={progress?.fraction ?? undefined} />
      <p className="cs-muted cs-stage">
        {progress?.stage ?? (recording ? 'Waiting for the capture to end' : '\u00a0')}
      </p>
      {children}
    </Notice>
  );
}
