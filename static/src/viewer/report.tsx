/** Opens a report, and shows its progress, its failure or its tool's view. */

import { downloadIcon, refreshIcon } from '@jupyterlab/ui-components';
import React, { useCallback, useContext, useEffect, useState } from 'react';

import type { Failure, Launch, Layout, NcuSummary, NsysSummary } from '../api';
import { fetchReport, isBusy, placeOf, Report, request, TOOL_NAMES } from '../api';
import { Commands } from '../commands';
import { compareIcon, guiIcon } from '../icons';
import { ExportButton } from '../share/button';
import { showFailure } from '../ui/failure';
import { useLoad, useSignal } from '../ui/hooks';
import { IconButton } from './common/controls';
import { ActivatedContext, CurrentContext, useReports } from './common/current';
import { formatSize } from './common/units';
import { Failed } from './common/states';
import { Working } from './common/working';
import { NcuView } from './ncu/view';
import { NsysView } from './nsys/view';
import { useServices } from './services';

/** A file under Jupyter's root, or a report that the daemon already knows. */
export type Target = { path: string } | { id: string };

function find(target: Target, signal?: AbortSignal): Promise<Report> {
  return 'path' in target
    ? request('reports', { method: 'POST', body: { ...target, wait: false }, signal })
    : fetchReport(target.id, signal);
}

/** Waits for the index, then fetches what the first picture needs. */
async function load(id: string, signal: AbortSignal): Promise<(report: Report) => JSX.Element> {
  const get = <T,>(route: string) => request<T>(`reports/${id}/${route}`, { signal });
  const summary = await get<NsysSummary | NcuSummary>('summary');
  if (summary.tool === 'nsys') {
    const layout = await get<Layout>('lanes');
    return report => <NsysView report={report} summary={summary} layout={layout} />;
  }
  const { rows } = await get<{ rows: Launch[] }>('tables/launches');
  return report => <NcuView report={report} summary={summary} launches={rows} />;
}

/** Compares a capture with its cell's baseline, which pins and deletions change meanwhile. */
function CompareButton({ report }: { report: Report }): JSX.Element | null {
  const { commands, live } = useServices();
  const { value, retry } = useLoad(useCallback(signal => fetchReport(report.id, signal), [report]));
  const { id, baseline } = value ?? report;
  useSignal(live.event, event => {
    const isOfCapture = event.type === 'report' && event.report.origin !== 'file';
    const isOfBaseline = event.type === 'report_removed' && event.id === baseline?.id;
    if (isOfCapture || isOfBaseline || event.type === 'snapshot') retry();
  });
  if (!baseline || !commands.hasCommand(Commands.compare)) return null;
  const label = baseline.pinned ? 'Compare with baseline' : 'Compare with previous';
  return (
    <IconButton
      icon={compareIcon}
      label={label}
      text={label}
      onClick={() => commands.execute(Commands.compare, { base: baseline.id, new: id })}
    />
  );
}

function Heading({ report, onRefresh }: { report: Report; onRefresh: () => void }): JSX.Element {
  const { commands, live, revealCell } = useServices();
  const { id, notebook } = report;
  const created = new Date(report.created).toLocaleString(undefined, {
    dateStyle: 'medium',
    timeStyle: 'short',
  });
  return (
    <div className="cs-strip">
      <div className="cs-origin">
        <strong>{TOOL_NAMES[report.tool]}</strong>
        {notebook && revealCell && (
          <button
            className="cs-Link"
            title={`Go to the cell in ${notebook}`}
            onClick={() => revealCell(report)}
          >
            {notebook}
          </button>
        )}
        <span className="cs-muted cs-wide-only" title={placeOf(report)}>
          {[placeOf(report), report.origin !== 'file' && created, formatSize(report.size)]
            .filter(Boolean)
            .join(' · ')}
        </span>
      </div>
      {report.origin !== 'file' && <CompareButton report={report} />}
      {live.settings.ui?.enabled && commands.hasCommand(Commands.openGui) && (
        <IconButton
          icon={guiIcon}
          label="Open in NVIDIA's GUI"
          onClick={() => commands.execute(Commands.openGui, { id })}
        />
      )}
      <ExportButton of={{ id }} />
      {commands.hasCommand(Commands.download) && (
        <IconButton
          icon={downloadIcon}
          label="Download the report, which holds environment variables"
          onClick={() => commands.execute(Commands.download, { id })}
        />
      )}
      <IconButton icon={refreshIcon} label="Read the file again" onClick={onRefresh} />
    </div>
  );
}

interface OpenedProps extends Omit<ReportProps, 'target'> {
  found: Report;
  onForeign: (failure: Failure) => void;
}

function Opened({ found, onFound, onRefresh, onForeign }: OpenedProps): JSX.Element {
  const { readOnly } = useServices();
  const { value, failure, isCurrent } = useReports(
    [found.id],
    useCallback(signal => load(found.id, signal), [found.id]),
  );
  const report = value?.reports[0];
  useEffect(() => onFound(report ?? found), [report, found, onFound]);
  useEffect(() => {
    if (failure?.reason === 'not_an_export' && !found.recorded) onForeign(failure);
  }, [failure, found, onForeign]);
  if (failure)
    return (
      <Failed title={`${found.name} could not be read`} failure={failure} onRetry={onRefresh} />
    );
  if (!value) {
    // Ending an import also forgets the report, which only a plain file can afford.
    const cancel = () =>
      request(`reports/${found.id}`, { method: 'DELETE' }).catch(error =>
        showFailure('Could not cancel', error),
      );
    return (
      <Working title={`Opening ${found.name}`} ids={[found.id]}>
        {!readOnly && found.origin === 'file' && isBusy(found) && (
          <button className="cs-Link" onClick={() => void cancel()}>
            Cancel
          </button>
        )}
      </Working>
    );
  }
  return (
    <CurrentContext.Provider value={isCurrent}>
      <Heading report={value.reports[0]} onRefresh={onRefresh} />
      {value.loaded(value.reports[0])}
    </CurrentContext.Provider>
  );
}

interface ReportProps {
  target: Target;
  /** With null if the file turns out to be no report. */
  onFound: (report: Report | null) => void;
  onRefresh: () => void;
}

export function ReportView({ target, onFound, onRefresh }: ReportProps): JSX.Element {
  const reply = useLoad(useCallback(signal => find(target, signal), [target]));
  const [foreign, setForeign] = useState<Failure>();
  const { value: found, failure = foreign } = reply;
  useSignal(useContext(ActivatedContext), () => {
    if (failure) onRefresh();
    // Only this renews the daemon's copy of a file that is not on its disk.
    else if (found && 'path' in target) find(target).catch(() => {});
  });
  // Any SQLite file opens here on a double click, but only an export belongs in the list.
  useEffect(() => {
    if (!found || !foreign) return;
    onFound(null);
    request(`reports/${found.id}`, { method: 'DELETE' }).catch(() => {});
  }, [found, foreign, onFound]);
  if (failure)
    return <Failed title="This report could not be opened" failure={failure} onRetry={onRefresh} />;
  return found ? (
    <Opened {...{ found, onFound, onRefresh }} onForeign={setForeign} />
  ) : (
    <Working title="Opening the report" ids={[]} />
  );
}
