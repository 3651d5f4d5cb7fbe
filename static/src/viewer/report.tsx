/** Opens a report, and shows its progress, its failure or its tool's view. */

import { downloadIcon, refreshIcon } from '@jupyterlab/ui-components';
import React, { useCallback, useEffect } from 'react';

import type { Launch, Layout, NcuSummary, NsysSummary } from '../api';
import { isBusy, Report, request, TOOL_NAMES } from '../api';
import { Commands } from '../commands';
import { compareIcon, guiIcon } from '../icons';
import { revealCell } from '../notebook/reveal';
import { showFailure } from '../ui/failure';
import { useLoad, useSignal } from '../ui/hooks';
import { IconButton } from './common/controls';
import { formatSize } from './common/units';
import { Failed } from './common/states';
import { Working } from './common/working';
import { NcuView } from './ncu/view';
import { NsysView } from './nsys/view';
import { useServices } from './services';

/** A file under Jupyter's root, or a report that the daemon already knows. */
export type Target = { path: string } | { id: string };

function find(target: Target, signal: AbortSignal): Promise<Report> {
  return 'path' in target
    ? request('reports', { method: 'POST', body: { ...target, wait: false }, signal })
    : request(`reports/${target.id}`, { signal });
}

/** Waits for the index, then fetches what the first picture needs. */
async function load({ id, tool }: Report, signal: AbortSignal) {
  const get = <T,>(route: string) => request<T>(`reports/${id}${route}`, { signal });
  const summary = await get('/summary');
  const [report, contents] = await Promise.all([
    get<Report>(''),
    get(tool === 'nsys' ? '/lanes' : '/tables/launches'),
  ]);
  const view =
    tool === 'nsys' ? (
      <NsysView report={report} summary={summary as NsysSummary} layout={contents as Layout} />
    ) : (
      <NcuView
        report={report}
        summary={summary as NcuSummary}
        launches={(contents as { rows: Launch[] }).rows}
      />
    );
  return { report, view };
}

function Heading({ report, onRefresh }: { report: Report; onRefresh: () => void }): JSX.Element {
  const { commands, live } = useServices();
  const { id, notebook, previous_id } = report;
  const created = new Date(report.created).toLocaleString(undefined, {
    dateStyle: 'medium',
    timeStyle: 'short',
  });
  return (
    <div className="cs-strip">
      <div className="cs-origin">
        <strong>{TOOL_NAMES[report.tool]}</strong>
        {notebook && (
          <button
            className="cs-Link"
            title={`Go to the cell in ${notebook}`}
            onClick={() => void revealCell(commands, report)}
          >
            {notebook}
          </button>
        )}
        <span className="cs-muted cs-wide-only">
          {[report.origin !== 'file' && created, formatSize(report.size)]
            .filter(Boolean)
            .join(' · ')}
        </span>
      </div>
      {previous_id && (
        <IconButton
          icon={compareIcon}
          label="Compare with previous"
          text="Compare with previous"
          onClick={() => commands.execute(Commands.compare, { base: previous_id, new: id })}
        />
      )}
      {live.settings.ui?.enabled && commands.hasCommand(Commands.openGui) && (
        <IconButton
          icon={guiIcon}
          label="Open in NVIDIA's GUI"
          onClick={() => commands.execute(Commands.openGui, { id })}
        />
      )}
      {report.state === 'ready' && (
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

function Opened({ found, onRefresh }: { found: Report; onRefresh: () => void }): JSX.Element {
  const { live } = useServices();
  const { value, failure } = useLoad(useCallback(signal => load(found, signal), [found]));
  useSignal(live.event, event => {
    // The file was replaced, so the lanes and ids on screen are no longer the daemon's.
    if (value && event.type === 'report' && event.report.id === found.id && isBusy(event.report))
      onRefresh();
  });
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
        {found.origin === 'file' && isBusy(found) && (
          <button className="cs-Link" onClick={() => void cancel()}>
            Cancel
          </button>
        )}
      </Working>
    );
  }
  return (
    <>
      <Heading report={value.report} onRefresh={onRefresh} />
      {value.view}
    </>
  );
}

interface ReportProps {
  target: Target;
  onFound: (report: Report) => void;
  onRefresh: () => void;
}

export function ReportView({ target, onFound, onRefresh }: ReportProps): JSX.Element {
  const { value, failure } = useLoad(useCallback(signal => find(target, signal), [target]));
  useEffect(() => value && onFound(value), [value, onFound]);
  if (failure)
    return <Failed title="This report could not be opened" failure={failure} onRetry={onRefresh} />;
  return value ? (
    <Opened found={value} onRefresh={onRefresh} />
  ) : (
    <Working title="Opening the report" ids={[]} />
  );
}
