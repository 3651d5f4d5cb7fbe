import React, { useEffect, useState } from 'react';

import type { Layout, NsysSummary } from '../../api';
import type { Report } from '../../api';
import { useSignal } from '../../ui/hooks';
import { Divider } from '../common/divider';
import { Notice } from '../common/states';
import { useServices } from '../services';
import { TimelineModel } from '../timeline/model';
import { Timeline } from '../timeline/timeline';
import { FLAME, STEPS } from './columns';
import { Details } from './details';
import { Overview } from './overview';
import { Tables } from './tables';

const TABLES_PERCENT = 36;
const TALLER_PERCENT: Partial<Record<string, number>> = { [FLAME]: 70, [STEPS]: 50 };

export function NsysView({
  report,
  summary,
  layout,
}: {
  report: Report;
  summary: NsysSummary;
  layout: Layout;
}): JSX.Element {
  const [model] = useState(() => new TimelineModel(`reports/${report.id}`, summary, layout));
  const [tab, setTab] = useState('');
  const [dragged, setDragged] = useState<number>();
  const percent = dragged ?? TALLER_PERCENT[tab] ?? TABLES_PERCENT;
  const { wishes } = useServices();
  const grantWish = (): void => {
    const view = wishes.take(report.id);
    if (view) setTab(view);
  };
  useEffect(grantWish, [wishes, report.id]);
  useSignal(wishes.changed, grantWish);
  return (
    <>
      <Overview summary={summary} model={model} />
      {layout.lanes.length === 0 ? (
        <Notice title="This report has no events">
          <p>
            Nothing that was traced ran during the capture. Profile a cell that does the work, and
            check that <code>--trace</code> names what it uses, such as <code>cuda,nvtx,osrt</code>.
          </p>
        </Notice>
      ) : (
        <div className="cs-split">
          <Timeline model={model} />
          <Divider label="Height of the tables" percent={percent} onChange={setDragged} />
          <div className="cs-lower" style={{ height: `${percent}%` }}>
            <Tables summary={summary} model={model} name={report.name} tab={tab} onTab={setTab} />
            <Details model={model} />
          </div>
        </div>
      )}
    </>
  );
}
