/** One report in the side panel. */
import type { JupyterFrontEnd } from '@jupyterlab/application';
import { PathExt, Time } from '@jupyterlab/coreutils';
import { downloadIcon, type LabIcon } from '@jupyterlab/ui-components';
import React from 'react';

import { fetchReport, folderOf, hasLostFile, isBusy, placeOf, TOOL_NAMES } from '../api';
import type { Live, Report } from '../api';
import { Commands } from '../commands';
import { guiIcon, pinIcon, TOOL_ICONS, trashIcon } from '../icons';
import { revealCell } from '../notebook/reveal';
import { exportIcon } from '../share/icon';
import { showFailure } from '../ui/failure';
import { formatBytes } from '../ui/format';
import { activityOf, ActivityView } from '../ui/progress';
import { Prose } from '../ui/prose';
import { deleteReport } from './actions';
import { pinLabel } from './pins';

interface Props {
  app: JupyterFrontEnd;
  live: Live;
  report: Report;
  chosen: boolean;
  /** Whether it can go with what is chosen already. */
  choosable: boolean;
  onChoose: () => void;
}

export function ReportRow({ app, live, report, chosen, choosable, onChoose }: Props): JSX.Element {
  const { id, name, tool, state, size, error, pinned } = report;
  const ready = state === 'ready';
  const run = (command: string) => () => void app.commands.execute(command, { id });
  const remove = () =>
    void deleteReport(id).catch(error => showFailure('Could not delete the report', error));
  const lookAgain = () =>
    void fetchReport(id).catch(error => showFailure('Could not look for the file', error));
  const place = placeOf(report);
  const Icon = TOOL_ICONS[tool].react;
  return (
    <li className="cs-Report" data-chosen={chosen}>
      <input
        type="checkbox"
        title="Choose two to compare, or the ranks of a job"
        aria-label={`Compare ${place}`}
        checked={chosen}
        disabled={!chosen && !(ready && choosable)}
        onChange={onChoose}
      />
      <div className="cs-Report-body">
        <button
          className="cs-Report-name cs-Report-line"
          title={place}
          disabled={!ready}
          onClick={run(Commands.openReport)}
        >
          {name}
        </button>
        {folderOf(place) && <div className="cs-Report-folder">{folderOf(place)}/</div>}
        <div className="cs-Report-facts">
          <Icon tag="span" className="cs-Report-tool" title={TOOL_NAMES[tool]} />
          <span className="cs-Report-line" title={new Date(report.created).toLocaleString()}>
            {Time.formatHuman(report.created)}
            {pinned && <b> · Baseline</b>}
            {ready && size ? ` · ${formatBytes(size)}` : ''}
          </span>
          <span className="cs-Report-actions">
            {ready && typeof pinned === 'boolean' && (
              <Action
                icon={pinIcon}
                label={pinLabel(pinned)}
                run={() => void app.commands.execute(Commands.pin, { id, pinned: !pinned })}
              />
            )}
            {ready && live.settings.ui?.enabled && (
              <Action icon={guiIcon} label="Open with Nsight GUI" run={run(Commands.openGui)} />
            )}
            {ready && (
              <Action icon={exportIcon} label="Export to share" run={run(Commands.exportReport)} />
            )}
            {ready && <Action icon={downloadIcon} label="Download" run={run(Commands.download)} />}
            {state !== 'working' && <Action icon={trashIcon} label="Delete" run={remove} />}
          </span>
        </div>
        <Origin app={app} report={report} />
        {isBusy(report) && <ActivityView {...activityOf(report, live)} />}
        {error && !isBusy(report) && (
          <div className="cs-Report-error">
            {error.message} <Prose text={error.hint} />{' '}
            {hasLostFile(report) && (
              <button className="cs-Link" onClick={lookAgain}>
                Look again
              </button>
            )}
          </div>
        )}
      </div>
    </li>
  );
}

function Origin({ app, report }: Pick<Props, 'app' | 'report'>): JSX.Element {
  const { notebook, source } = report;
  return (
    <>
      {notebook && (
        <button
          className="cs-Link cs-Report-line"
          title={`Go to the cell in ${notebook}`}
          onClick={() => void revealCell(app.commands, report)}
        >
          {PathExt.basename(notebook)}
        </button>
      )}
      {source && (
        <code className="cs-Report-line" title={source.slice(0, 1000)}>
          {source.trim().split('\n', 1)[0]}
        </code>
      )}
    </>
  );
}

function Action(props: { icon: LabIcon; label: string; run: () => void }): JSX.Element {
  return (
    <button title={props.label} aria-label={props.label} onClick={props.run}>
      <props.icon.react tag="span" />
    </button>
  );
}
