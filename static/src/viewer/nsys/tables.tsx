import { closeIcon } from '@jupyterlab/ui-components';
import React, { useMemo, useState } from 'react';

import type {
  CellSource,
  HotLine,
  NsysSummary,
  RankRow,
  RankStep,
  StepRow,
  TableRow,
} from '../../api';
import { CsvButton, Filter, IconButton } from '../common/controls';
import { formatDuration, formatMoment } from '../common/units';
import { useReply, useWatch } from '../../ui/hooks';
import { Source, SourceLine } from '../common/source';
import { Loaded } from '../common/states';
import { Table } from '../common/table';
import { Tabs } from '../common/tabs';
import { Flame } from '../flame/flame';
import { FrameListing } from '../flame/listing';
import { nameColumn } from '../set/heat';
import { HeatMap } from '../set/heatmap';
import { StepPlot } from '../steps/plot';
import type { TimelineModel } from '../timeline/model';
import { clipped, lengthOf, Span } from '../timeline/span';
import {
  COLLECTIVE_CALLS,
  FLAME,
  FUNCTIONS,
  HOT_LINES,
  RANKS,
  STEPS,
  TableKind,
  TABLES,
} from './columns';

/** All of the chosen line's cell; of any other file, the lines that were sampled. */
function linesAround(chosen: HotLine, rows: HotLine[], sources: CellSource[]): SourceLine[] {
  const whole =
    sources
      .find(({ file }) => file === chosen.file)
      ?.source.trimEnd()
      .split('\n') ?? [];
  const lines = new Map(
    whole.map((text, index) => [index + 1, { number: index + 1, text, percent: 0 }]),
  );
  for (const row of rows.filter(({ file }) => file === chosen.file)) {
    const line = lines.get(row.line) ?? {
      number: row.line,
      text: row.source ?? `# in ${row.function}`,
      percent: 0,
    };
    lines.set(row.line, { ...line, percent: line.percent + 100 * row.share });
  }
  return [...lines.values()].sort((one, other) => one.number - other.number);
}

function Listing({
  chosen,
  rows,
  sources,
}: {
  chosen: HotLine;
  rows: HotLine[];
  sources: CellSource[];
}): JSX.Element {
  const lines = useMemo(() => linesAround(chosen, rows, sources), [chosen, rows, sources]);
  return (
    <div className="cs-beside">
      <h3 title={chosen.file}>{chosen.file}</h3>
      <Source
        label={`Source of ${chosen.file}`}
        lines={lines}
        language="python"
        current={chosen.line}
      />
    </div>
  );
}

function showStep(model: TimelineModel, { index, start_ns, end_ns }: StepRow): void {
  model.showPlace({ start_ns, end_ns, title: `Step ${index}` }, 0.1);
}

function showCell(model: TimelineModel, cell: Span): void {
  model.setSearch('');
  model.show(clipped(cell, model.state.range ?? cell), 0.02);
}

function showRank(model: TimelineModel, { lane }: RankRow): void {
  if (lane !== null) model.revealLane(lane);
}

function showCollective(model: TimelineModel, row: TableRow): void {
  const { start_ns, end_ns } = row as unknown as Span;
  model.showPlace({ start_ns, end_ns, title: `${row.name}` }, 0.5);
}

function showRankStep(model: TimelineModel, cell: RankStep, ranks: RankRow[]): void {
  const { start_ns, end_ns } = cell;
  const lane = ranks.find(row => row.rank === cell.rank)?.lane;
  model.showPlace({ start_ns, end_ns, title: nameColumn(cell) }, 0.25, lane);
}

/** A set's summary has no sources, steps or GPUs of its own. */
type Contents = Pick<NsysSummary, 'tables'> &
  Partial<Pick<NsysSummary, 'sources' | 'steps' | 'gpus'>>;

interface RowsProps {
  kind: TableKind;
  model: TimelineModel;
  summary: Contents;
  range: Span | null;
  filter: string;
}

function Rows({ kind, model, summary, range, filter }: RowsProps): JSX.Element {
  const reply = useReply<{ rows: TableRow[] }>(`${model.route}/tables/${kind.id}`, { ...range });
  const [chosen, setChosen] = useState<TableRow>();
  const choose = (row: TableRow): void => {
    setChosen(row);
    const name = `${row.name}`;
    if (kind.id === 'cells') showCell(model, row as unknown as Span);
    else if (kind.id === STEPS) showStep(model, row as unknown as StepRow);
    else if (kind.id === RANKS) showRank(model, row as unknown as RankRow);
    else if (kind.id === COLLECTIVE_CALLS) showCollective(model, row);
    else if (row.name)
      model.findRow({ text: `${row.short_name ?? name}`, name, folded: kind.folded });
  };
  return (
    <Loaded reply={reply}>
      {({ rows }) => {
        const listed = rows.find(row => row === chosen) ?? rows.at(0);
        const line = kind.id === HOT_LINES ? listed : undefined;
        const called = kind.id === FUNCTIONS ? listed : undefined;
        return (
          <>
            <Table
              label={kind.label}
              columns={kind.columns}
              rows={rows}
              filter={filter}
              empty="Nothing of this kind ran in the chosen range."
              chosen={line ?? called ?? chosen}
              onChoose={kind.inert ? undefined : choose}
            />
            {called && (
              <FrameListing route={model.route} frame={Number(called.frame)} range={range} />
            )}
            {kind.id === STEPS && summary.steps && rows.length > 0 && (
              <StepPlot
                steps={rows as unknown as StepRow[]}
                typical={summary.steps.typical}
                divided={!!summary.gpus?.length}
                chosen={chosen as StepRow | undefined}
                onChoose={step => choose(step as unknown as TableRow)}
              />
            )}
            {kind.id === RANKS && (
              <HeatMap
                route={model.route}
                range={range}
                onChoose={cell => showRankStep(model, cell, rows as unknown as RankRow[])}
              />
            )}
            {line && (
              <Listing
                chosen={line as unknown as HotLine}
                rows={rows as unknown as HotLine[]}
                sources={summary.sources ?? []}
              />
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function RangeChip({ range, model }: { range: Span; model: TimelineModel }): JSX.Element {
  const moment = (time_ns: number) => formatMoment(time_ns, lengthOf(range) / 100, range.end_ns);
  return (
    <span
      className="cs-chip"
      role="status"
      aria-label="Range"
      data-start-ns={range.start_ns}
      data-end-ns={range.end_ns}
    >
      {formatDuration(lengthOf(range))}
      <span className="cs-wide-only">from {moment(range.start_ns)}</span>
      <IconButton
        icon={closeIcon}
        label="Clear the range"
        onClick={() => model.update({ range: null })}
      />
    </span>
  );
}

interface TablesProps {
  summary: Contents;
  model: TimelineModel;
  name: string;
  /** The id of the tab to show; the first if the report has no such tab. */
  tab: string;
  onTab: (id: string) => void;
}

/** The report's tables and flame graph, for the whole of it or for the range on the timeline. */
export function Tables({ summary, model, name, tab, onTab }: TablesProps): JSX.Element {
  const kinds = TABLES.filter(({ id }) => summary.tables.includes(id === FLAME ? FUNCTIONS : id));
  const [filter, setFilter] = useState('');
  const range = useWatch(model.changed, () => model.state.range);
  const kind = kinds.find(({ id }) => id === tab) ?? kinds.at(0);
  if (!kind) return <p className="cs-empty">This report has no tables.</p>;
  const isFlame = kind.id === FLAME;
  return (
    <section className="cs-tables" aria-label="Tables">
      <div className="cs-strip">
        <Tabs label="Tables" tabs={kinds} current={kind.id} onChange={onTab} />
        {range && <RangeChip range={range} model={model} />}
        <Filter
          value={filter}
          onChange={setFilter}
          {...(isFlame && { placeholder: 'Search', label: 'Search the flame graph' })}
        />
        <CsvButton
          route={`${model.route}/tables/${isFlame ? FUNCTIONS : kind.id}`}
          query={{ ...range }}
          name={`${name}.${isFlame ? FUNCTIONS : kind.id}.csv`}
        />
      </div>
      {isFlame ? (
        <Flame route={model.route} range={range} search={filter} />
      ) : (
        <Rows
          key={kind.id}
          kind={kind}
          model={model}
          summary={summary}
          range={range}
          filter={filter}
        />
      )}
    </section>
  );
}
