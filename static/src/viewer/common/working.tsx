import React, { ReactNode } from 'react';

import { isBusy, useLive } from '../../api';
import { activityOf } from '../../ui/progress';
import { useServices } from '../services';
import { Notice } from './states';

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
  const busy = ids.map(id => live.reports.get(id)).find(report => report && isBusy(report));
  const activity = busy && activityOf(busy, live);
  return (
    <Notice title={title}>
      <progress aria-label={title} value={activity?.fraction ?? undefined} />
      <p className="cs-muted">{activity?.text ?? '\u00a0'}</p>
      {children}
    </Notice>
  );
}
