import React from 'react';

import type { Metric, Section } from '../../api';
import { keepMatching } from '../common/matching';
import { formatDuration, formatNumber, formatRate } from '../common/units';

function formatMetric({ value, unit }: Metric): string {
  if (typeof value === 'string') return `${value} ${unit}`;
  if (value === null) return formatNumber(value);
  if (unit === 'ns') return formatDuration(value);
  if (unit === 'hz') return formatRate(value, 'Hz');
  if (/^byte(\/|$)/.test(unit)) return formatRate(value, unit.replace('byte', 'B'));
  return formatNumber(value) + (unit === '%' ? unit : ` ${unit}`);
}

function Metrics({ metrics }: { metrics: Metric[] }): JSX.Element {
  return (
    <dl className="cs-metrics">
      {metrics.map((metric, index) => (
        <div key={index} title={metric.metric}>
          <dt>{metric.name}</dt>
          <dd>{formatMetric(metric)}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Every metric. A section shows its headline metrics, and folds its other tables away. */
export function Sections({
  sections,
  filter,
}: {
  sections: Section[];
  filter: string;
}): JSX.Element {
  const needle = filter.trim();
  const all = sections.flatMap(({ name, metrics }) => metrics.map(metric => ({ name, metric })));
  const matching = new Set(
    keepMatching(all, needle, ({ name, metric }) =>
      [name, metric.group, metric.name, metric.metric].join('\n'),
    ).map(({ metric }) => metric),
  );
  const shown = sections.flatMap(({ name, metrics }) => {
    const kept = metrics.filter(metric => matching.has(metric));
    return kept.length ? [{ name, metrics: kept }] : [];
  });
  return (
    <div className="cs-sections" tabIndex={0}>
      {shown.map(({ name, metrics }) => (
        <section key={name} aria-label={name}>
          <h3>{name}</h3>
          <Metrics metrics={metrics.filter(metric => !metric.group)} />
          {[...new Set(metrics.flatMap(metric => metric.group ?? []))].map(group => (
            <details key={group} open={!!needle}>
              <summary>{group}</summary>
              <Metrics metrics={metrics.filter(metric => metric.group === group)} />
            </details>
          ))}
        </section>
      ))}
      {shown.length === 0 && (
        <p className="cs-empty">
          {needle ? 'No metric matches the filter.' : 'This launch has no metrics.'}
        </p>
      )}
    </div>
  );
}
