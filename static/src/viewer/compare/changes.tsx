import React, { useMemo, useState } from 'react';

import type { Change, Comparison, Measure } from '../../api';
import { Bar } from '../common/bar';
import { Filter } from '../common/controls';
import { formatDuration, formatNumber, largest, percentOf } from '../common/units';
import { FailureNote } from '../common/states';
import { Column, Table } from '../common/table';
import { Tabs } from '../common/tabs';
import { ALL_KINDS, Pair, usePages } from './pages';

type Difference = Change | Measure;

const CHANGE_KINDS: Record<Change['kind'], string> = {
  kernel: 'Kernels',
  graph: 'Graphs',
  memory: 'Copies',
  nvtx: 'NVTX',
  cuda_api: 'CUDA API',
  line: 'Lines',
};
const WORDS = { same: 'within noise', appeared: 'new', gone: 'gone' };

/** "2.31x faster", "within noise". */
export function describe({ change, speedup }: Difference): string {
  if (change !== 'faster' && change !== 'slower') return WORDS[change];
  return speedup
    ? `${formatNumber(Number(Math.max(speedup, 1 / speedup).toPrecision(3)))}x ${change}`
    : change;
}

export function toneOf({ change, delta_ns }: Difference): string {
  return change === 'same' ? 'same' : delta_ns < 0 ? 'faster' : 'slower';
}

function signed(delta_ns: number): string {
  return (delta_ns < 0 ? '−' : delta_ns > 0 ? '+' : '') + formatDuration(Math.abs(delta_ns));
}

/** A bar that grows left for time saved and right for time lost. */
function Delta({ row, most_ns }: { row: Change; most_ns: number }): JSX.Element {
  return (
    <div
      className="cs-delta"
      data-saved={row.delta_ns < 0}
      title={`Noise: ${formatDuration(row.noise_ns)}`}
    >
      <Bar percent={percentOf(Math.abs(row.delta_ns), most_ns)} tone={toneOf(row)} />
      <span>{signed(row.delta_ns)}</span>
    </div>
  );
}

function columnsFor(rows: Change[]): Column<Change>[] {
  const most_ns = largest(rows, row => Math.abs(row.delta_ns));
  const counts = ({ base_count, new_count }: Change) =>
    base_count === new_count
      ? formatNumber(new_count)
      : `${formatNumber(base_count)} → ${formatNumber(new_count)}`;
  return [
    {
      label: 'Name',
      value: row => (row.base_name ? `${row.name}, was ${row.base_name}` : row.name),
      short: row => (row.base_name ? `${row.short_name} (was ${row.base_name})` : row.short_name),
      width: 'minmax(160px, 2fr)',
    },
    {
      label: 'Time saved or lost',
      value: row => row.delta_ns,
      format: formatDuration,
      render: row => <Delta row={row} most_ns={most_ns} />,
      width: 'minmax(170px, 1fr)',
    },
    { label: 'Change', value: describe, width: '110px' },
    { label: 'Before', value: row => row.base_ns, format: formatDuration },
    { label: 'After', value: row => row.new_ns, format: formatDuration },
    {
      label: 'Count',
      value: row => row.new_count,
      format: formatNumber,
      render: row => <>{row.kind === 'line' ? `${counts(row)} samples` : counts(row)}</>,
      width: '150px',
    },
    { label: 'Kind', value: row => CHANGE_KINDS[row.kind], width: '84px' },
  ];
}

export function Changes({
  pair,
  first,
  route,
}: {
  pair: Pair;
  first: Comparison;
  route?: string;
}): JSX.Element {
  const { kind, choose, listing, more } = usePages(pair, first, route);
  const { rows, row_count, next, loading, failure } = listing;
  const [filter, setFilter] = useState('');
  const columns = useMemo(() => columnsFor(rows), [rows]);
  const kinds = Object.entries(CHANGE_KINDS).flatMap(([id, label]) =>
    first.kinds.some(each => each.kind === id && each.count > 0) ? [{ id, label }] : [],
  );
  return (
    <section className="cs-tables" aria-label="What changed">
      <div className="cs-strip">
        <Tabs
          label="Kinds"
          tabs={[{ id: ALL_KINDS, label: 'All changes' }, ...(kinds.length > 1 ? kinds : [])]}
          current={kind}
          onChange={choose}
        />
        <Filter value={filter} onChange={setFilter} />
      </div>
      <Table
        label="Changes"
        columns={columns}
        rows={rows}
        filter={filter}
        empty={row_count ? '' : 'Neither report has kernels, ranges or lines to compare.'}
      />
      {failure && <FailureNote failure={failure} onRetry={more} />}
      {next !== null && (
        <div className="cs-more" role="status" aria-label="Rows shown">
          <span className="cs-muted">
            The first {formatNumber(rows.length)} of {formatNumber(row_count)} rows. The filter and
            sorting cover only these.
          </span>
          <button className="cs-Link" disabled={loading} onClick={() => void more()}>
            Show more
          </button>
        </div>
      )}
    </section>
  );
}
