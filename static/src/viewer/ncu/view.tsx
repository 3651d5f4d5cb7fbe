import React, { useState } from 'react';

import type { Launch, LaunchDetails, NcuSummary } from '../../api';
import type { Report } from '../../api';
import { Figure } from '../common/bar';
import { CsvButton, Filter } from '../common/controls';
import { formatCount, formatDuration, formatNumber, formatPercent } from '../common/units';
import { useReply } from '../../ui/hooks';
import { Loaded, Notes, Notice } from '../common/states';
import { Column, Table } from '../common/table';
import { Tabs } from '../common/tabs';
import { Analysis } from './analysis';
import { Sections } from './sections';
import { Stalls } from './stalls';

const KERNELS_SHOWN = 3;

const ofPeak = (label: string, value: (launch: Launch) => number | null): Column<Launch> => ({
  label,
  value,
  format: formatPercent,
  bar: 100,
  width: '120px',
});

const COLUMNS: Column<Launch>[] = [
  { label: 'Id', value: launch => launch.id, format: String, width: '48px' },
  { label: 'Kernel', value: launch => launch.name, short: launch => launch.short_name },
  { label: 'Duration', value: launch => launch.duration_ns, format: formatDuration, bar: true },
  ofPeak('Compute', launch => launch.compute_percent),
  ofPeak('Memory', launch => launch.memory_percent),
  ofPeak('Occupancy', launch => launch.achieved_occupancy_percent),
];

const PAGES = [
  { id: 'analysis', label: 'Advice and roofline' },
  { id: 'sections', label: 'Metrics' },
  { id: 'source', label: 'Source' },
];

function Headline({ launch }: { launch: Launch }): JSX.Element {
  const { grid, block, registers, theoretical_occupancy_percent: possible } = launch;
  const facts = [
    grid && `grid ${grid}`,
    block && `block ${block}`,
    registers && `${formatNumber(registers)} registers`,
    launch.device_name,
  ];
  const gauge = (label: string, percent: number | null, note?: string) => (
    <Figure
      label={label}
      value={formatPercent(percent)}
      percent={percent}
      note={percent === null ? 'not recorded' : note}
    />
  );
  return (
    <header className="cs-launch">
      <h2 title={launch.name}>{launch.short_name}</h2>
      <p className="cs-muted">{facts.filter(Boolean).join(' · ')}</p>
      <div className="cs-figures">
        <Figure
          label="Duration"
          value={formatDuration(launch.duration_ns)}
          note={launch.duration_ns === null ? 'not recorded' : undefined}
        />
        {gauge('Compute throughput', launch.compute_percent, 'of peak')}
        {gauge('Memory throughput', launch.memory_percent, 'of peak')}
        {gauge(
          'Occupancy',
          launch.achieved_occupancy_percent,
          possible === null ? undefined : `limit ${formatPercent(possible)}`,
        )}
      </div>
    </header>
  );
}

function Pages({ route }: { route: string }): JSX.Element {
  const reply = useReply<LaunchDetails>(route);
  const [page, setPage] = useState(PAGES[0].id);
  const [filter, setFilter] = useState('');
  return (
    <section className="cs-tables" aria-label="The chosen launch">
      <div className="cs-strip">
        <Tabs label="Pages" tabs={PAGES} current={page} onChange={setPage} />
        {page === 'sections' && <Filter value={filter} onChange={setFilter} />}
      </div>
      {page === 'source' ? (
        <Stalls key={route} route={route} />
      ) : (
        <Loaded reply={reply}>
          {launch =>
            page === 'analysis' ? (
              <Analysis launch={launch} />
            ) : (
              <Sections sections={launch.sections} filter={filter} />
            )
          }
        </Loaded>
      )}
    </section>
  );
}

export function NcuView({
  report,
  summary,
  launches,
}: {
  report: Report;
  summary: NcuSummary;
  launches: Launch[];
}): JSX.Element {
  const route = `reports/${report.id}`;
  const [id, setId] = useState<number>();
  const [filter, setFilter] = useState('');
  const chosen = launches.find(launch => launch.id === id) ?? launches.at(0);
  if (!chosen) {
    return (
      <Notice title="This report has no launches">
        <p>No kernel ran during the capture, or the filter left them all out.</p>
      </Notice>
    );
  }
  return (
    <>
      <section className="cs-launches" aria-label="Launches">
        <div className="cs-strip">
          <h3>
            {formatCount(launches.length, 'launch', 'launches')}
            {summary.duration_ns !== null && `, ${formatDuration(summary.duration_ns)} in all`}
          </h3>
          <Filter value={filter} onChange={setFilter} />
          <CsvButton route={`${route}/tables/launches`} name={`${report.name}.launches.csv`} />
        </div>
        <ul className="cs-kernels" aria-label="Longest kernels">
          {summary.kernels.slice(0, KERNELS_SHOWN).map(kernel => (
            <li key={kernel.launch}>
              <strong title={kernel.name}>{kernel.short_name}</strong> {kernel.message}
            </li>
          ))}
        </ul>
        <Table
          label="Launches"
          columns={COLUMNS}
          rows={launches}
          filter={filter}
          empty=""
          chosen={chosen}
          onChoose={launch => setId(launch.id)}
        />
        <Notes
          notes={[
            ...(summary.unfinished ? [`This run did not finish. ${summary.unfinished}`] : []),
            ...summary.warnings,
          ]}
        />
      </section>
      <Headline launch={chosen} />
      <Pages route={`${route}/launches/${chosen.id}`} />
    </>
  );
}
