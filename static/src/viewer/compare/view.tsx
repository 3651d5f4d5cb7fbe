import React, { useCallback, useEffect } from 'react';

import type { Comparison, Measure } from '../../api';
import { byRecording, placeOf, Report, request, tellApart } from '../../api';
import { Commands } from '../../commands';
import { compareIcon } from '../../icons';
import { ExportButton } from '../../share/button';
import { Bar } from '../common/bar';
import { IconButton } from '../common/controls';
import { useReports } from '../common/current';
import { formatDuration, percentOf } from '../common/units';
import { Failed, Notes } from '../common/states';
import { Working } from '../common/working';
import { useServices } from '../services';
import { Changes, describe, toneOf } from './changes';
import type { Pair } from './pages';

function MeasureBars({ measure }: { measure: Measure }): JSX.Element {
  const longest_ns = Math.max(measure.base_ns ?? 0, measure.new_ns ?? 0);
  const side = (label: string, time_ns: number | null, tone: string) => (
    <>
      <span className="cs-muted">{label}</span>
      <Bar percent={percentOf(time_ns ?? 0, longest_ns)} tone={tone} />
      <span>{formatDuration(time_ns)}</span>
    </>
  );
  return (
    <div className="cs-measure" role="group" aria-label={measure.label}>
      <h3>
        {measure.label} <span className="cs-muted">{describe(measure)}</span>
      </h3>
      {side('Before', measure.base_ns, 'same')}
      {side('After', measure.new_ns, toneOf(measure))}
    </div>
  );
}

export function Verdict({
  comparison: { verdict, message, measures, warnings },
}: {
  comparison: Comparison;
}): JSX.Element {
  const [headline, ...rest] = message.split('. ');
  return (
    <section className="cs-verdict" aria-label="Verdict" data-tone={verdict}>
      <h2>{headline}</h2>
      <p>{rest.join('. ')}</p>
      <div className="cs-measures">
        {measures.map(each => (
          <MeasureBars key={each.id} measure={each} />
        ))}
      </div>
      <Notes notes={warnings} />
    </section>
  );
}

interface CompareProps {
  pair: Pair;
  onNamed: (before: Report, after: Report) => void;
  onRefresh: () => void;
}

export function CompareView({ pair, onNamed, onRefresh }: CompareProps): JSX.Element {
  const { commands } = useServices();
  const { value, failure } = useReports(
    [pair.base, pair.new],
    useCallback(signal => request<Comparison>('compare', { query: pair, signal }), [pair]),
  );
  useEffect(() => value && onNamed(value.reports[0], value.reports[1]), [value, onNamed]);
  if (failure)
    return (
      <Failed title="These reports could not be compared" failure={failure} onRetry={onRefresh} />
    );
  if (!value) return <Working title="Comparing the reports" ids={[pair.base, pair.new]} />;

  const { reports, loaded: comparison } = value;
  const [before, after] = reports;
  const names = tellApart(reports);
  const link = (label: string, report: Report, name: string) => (
    <>
      <span className="cs-muted">{label}</span>
      <button
        className="cs-Link"
        title={`Open ${placeOf(report)}`}
        onClick={() => void commands.execute(Commands.openReport, { id: report.id })}
      >
        {name}
      </button>
    </>
  );
  return (
    <>
      <div className="cs-strip">
        <div className="cs-origin">
          {link('Before', before, names[0])}
          {link('After', after, names[1])}
          {byRecording(before, after) > 0 && (
            <span className="cs-muted">(recorded in the other order)</span>
          )}
        </div>
        <IconButton
          icon={compareIcon}
          label="Swap before and after"
          text="Swap"
          onClick={() => commands.execute(Commands.compare, { base: pair.new, new: pair.base })}
        />
        <ExportButton of={{ base: pair.base, new: pair.new }} />
      </div>
      <Verdict comparison={comparison} />
      <Changes pair={pair} first={comparison} />
    </>
  );
}
