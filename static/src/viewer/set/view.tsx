/** Opens several reports as the ranks of one job. */

import { refreshIcon } from '@jupyterlab/ui-components';
import React, { useCallback, useEffect, useState } from 'react';

import type { Layout, ReportSet, SetSummary } from '../../api';
import { byRecording, request } from '../../api';
import { Commands } from '../../commands';
import { compareIcon } from '../../icons';
import { ExportButton } from '../../share/button';
import { useLoad, useSignal, useWatch } from '../../ui/hooks';
import { IconButton } from '../common/controls';
import { CurrentContext, useReports } from '../common/current';
import { Divider } from '../common/divider';
import { Failed } from '../common/states';
import { formatCount } from '../common/units';
import { Working } from '../common/working';
import { RANKS } from '../nsys/columns';
import { Details } from '../nsys/details';
import { Tables } from '../nsys/tables';
import { useServices } from '../services';
import { TimelineModel } from '../timeline/model';
import { Timeline } from '../timeline/timeline';
import { SetOverview } from './overview';
import { findSet, nameOf, OpenSet, OpenSets, reportIdsOf, SetSource } from './source';

const TABLES_PERCENT = 42;

interface Choice {
  label: string;
  choose: () => unknown;
}

/** A list that acts on a choice, and then shows its label again. */
function Menu({ label, choices }: { label: string; choices: Choice[] }): JSX.Element | null {
  return choices.length === 0 ? null : (
    <select
      className="cs-menu"
      aria-label={label}
      value=""
      onChange={event => void choices[Number(event.target.value)].choose()}
    >
      <option value="" disabled>
        {label}
      </option>
      {choices.map((choice, index) => (
        <option key={index} value={index}>
          {choice.label}
        </option>
      ))}
    </select>
  );
}

interface OpenedProps extends OpenSet {
  others: OpenSets;
  onRefresh: () => void;
}

function Heading(props: OpenedProps & { summary?: SetSummary }): JSX.Element {
  const { set, source, others, summary, onRefresh } = props;
  const { commands, live } = useServices();
  const open = useWatch(others.changed, () => others.all);
  const reports = set.members.flatMap(({ report_id: id, name, path }) => {
    const rank = summary?.ranks.find(row => row.report_id === id)?.rank;
    const label = rank === undefined ? (path ?? name) : `Rank ${rank}: ${name}`;
    return id ? { rank, label, choose: () => commands.execute(Commands.openReport, { id }) } : [];
  });
  const baselines = open
    .filter(other => other.set.id !== set.id)
    .map(other => ({
      label: nameOf(other.set),
      choose: () => commands.execute(Commands.compareSets, { base: other.source, new: source }),
    }));
  // Two files that are not of one job are likely two runs.
  const runs = summary ? [] : reportIdsOf(set).flatMap(id => live.reports.get(id) ?? []);
  const [base, next] = runs.sort(byRecording);
  reports.sort((one, other) => (one.rank ?? Infinity) - (other.rank ?? Infinity));
  return (
    <div className="cs-strip">
      <div className="cs-origin">
        <strong>Job</strong>
        <span className="cs-muted">{formatCount(set.members.length, 'file')}</span>
      </div>
      {runs.length === 2 && (
        <IconButton
          icon={compareIcon}
          label="Compare the two reports"
          text="Compare the two"
          onClick={() => commands.execute(Commands.compare, { base: base.id, new: next.id })}
        />
      )}
      {summary && <Menu label="Compare with…" choices={baselines} />}
      <Menu label="Open one report…" choices={reports} />
      {summary && <ExportButton of={{ set: set.id }} />}
      <IconButton icon={refreshIcon} label="Read the files again" onClick={onRefresh} />
    </div>
  );
}

function Job(props: { set: ReportSet; summary: SetSummary; layout: Layout }): JSX.Element {
  const { set, summary, layout } = props;
  const [model] = useState(() => new TimelineModel(`sets/${set.id}`, summary, layout));
  const [tab, setTab] = useState(RANKS);
  const [percent, setPercent] = useState(TABLES_PERCENT);
  return (
    <>
      <SetOverview summary={summary} model={model} />
      <div className="cs-split">
        <Timeline model={model}>
          <span className="cs-heat-key" role="group" aria-label="Colours of a rank's row">
            <span>
              <i data-part="working" /> Working
            </span>
            <span>
              <i data-part="waiting" /> Waiting
            </span>
            <span>
              <i data-part="transfer" /> Transfer
            </span>
          </span>
        </Timeline>
        <Divider label="Height of the tables" percent={percent} onChange={setPercent} />
        <div className="cs-lower" style={{ height: `${percent}%` }}>
          <Tables summary={summary} model={model} name={set.name} tab={tab} onTab={setTab} />
          <Details model={model} />
        </div>
      </div>
    </>
  );
}

function Opened(props: OpenedProps): JSX.Element {
  const { set, source, others, onRefresh } = props;
  const { live } = useServices();
  const ids = reportIdsOf(set);
  const { value, failure, isCurrent } = useReports(
    ids,
    useCallback(
      async signal => {
        const summary = await request<SetSummary>(`sets/${set.id}/summary`, { signal });
        return { summary, layout: await request<Layout>(`sets/${set.id}/lanes`, { signal }) };
      },
      [set],
    ),
  );
  useEffect(() => value && others.add({ set, source }), [value, others, set, source]);
  useSignal(live.event, event => {
    // A new daemon has forgotten the set. If it cannot be made again, the tab says why.
    if (event.type === 'snapshot') findSet(source).catch(onRefresh);
  });
  if (!value && !failure)
    return <Working title={`Opening ${formatCount(ids.length, 'report')} as one job`} ids={ids} />;
  return (
    <CurrentContext.Provider value={isCurrent}>
      <Heading {...props} summary={value?.loaded.summary} />
      {failure ? (
        <Failed title="These files do not open as one job" failure={failure} onRetry={onRefresh} />
      ) : (
        <Job set={set} {...value!.loaded} />
      )}
    </CurrentContext.Provider>
  );
}

interface SetProps extends Pick<OpenedProps, 'others' | 'onRefresh'> {
  source: SetSource;
  onFound: (set: ReportSet) => void;
}

export function SetView({ source, onFound, ...rest }: SetProps): JSX.Element {
  const { value, failure } = useLoad(useCallback(signal => findSet(source, signal), [source]));
  useEffect(() => value && onFound(value), [value, onFound]);
  if (failure)
    return (
      <Failed title="This job could not be opened" failure={failure} onRetry={rest.onRefresh} />
    );
  return value ? (
    <Opened set={value} source={source} {...rest} />
  ) : (
    <Working title="Opening the job" ids={[]} />
  );
}
