/** The side panel: search, the list, and the choice of reports to compare or to open as a job. */
import type { JupyterFrontEnd } from '@jupyterlab/application';
import { InputGroup, ReactWidget } from '@jupyterlab/ui-components';
import React, { useState, type ReactNode } from 'react';

import { byRecording, placeOf, tellApart, useLive, type Live, type Report } from '../api';
import { Commands } from '../commands';
import { FailureView } from '../ui/failure';
import { useSignal } from '../ui/hooks';
import { ActivityView } from '../ui/progress';
import { ReportList } from './list';
import { ReportRow } from './row';

/** Keeps "2 minutes ago" true. */
const CLOCK_MS = 30_000;

interface Props {
  app: JupyterFrontEnd;
  live: Live;
  list: ReportList;
}

export class ReportsPanel extends ReactWidget {
  private readonly list: ReportList;
  private clock = 0;

  constructor(
    private readonly app: JupyterFrontEnd,
    private readonly live: Live,
  ) {
    super();
    this.addClass('cs-Reports');
    this.list = new ReportList(live);
    this.list.changed.connect(() => this.isVisible && this.update());
  }

  render(): JSX.Element {
    return <Reports app={this.app} live={this.live} list={this.list} />;
  }

  protected override onAfterShow(): void {
    // Files may have been moved meanwhile, outside Jupyter.
    void this.list.reload();
    this.update();
    this.clock = window.setInterval(() => this.update(), CLOCK_MS);
  }

  protected override onAfterHide(): void {
    window.clearInterval(this.clock);
  }

  protected override onActivateRequest(): void {
    this.node.querySelector('input')?.focus();
  }
}

function Reports({ app, live, list }: Props): JSX.Element {
  useLive(live);
  // The choice outlasts a search, so that two reports far apart can be compared.
  const [chosen, setChosen] = useState<Report[]>([]);
  useSignal(live.event, event => {
    if (event.type === 'report_removed') setChosen(old => without(old, event.id));
    if (event.type === 'report')
      setChosen(old => old.map(each => (each.id === event.report.id ? event.report : each)));
  });

  const row = (report: Report) => {
    const isChosen = chosen.some(each => each.id === report.id);
    return (
      <ReportRow
        key={report.id}
        {...{ app, live, report }}
        chosen={isChosen}
        choosable={
          chosen.every(each => each.tool === report.tool) &&
          (chosen.length < 2 || report.tool === 'nsys')
        }
        onChoose={() => setChosen(isChosen ? without(chosen, report.id) : [...chosen, report])}
      />
    );
  };
  return (
    <>
      <h2>Nsight reports</h2>
      <InputGroup
        className="cs-Reports-search"
        type="text"
        rightIcon="ui-components:search"
        placeholder="Search reports"
        aria-label="Search reports"
        onChange={event => list.search(event.target.value)}
      />
      <div className="cs-Reports-scroller">
        {list.reports && !live.connected && <ActivityView text="Reconnecting to the server…" />}
        {list.failure && (
          <div className="cs-Reports-note">
            <FailureView failure={list.failure} onRetry={() => list.reload()} />
          </div>
        )}
        <ul aria-label="Reports">{list.reports?.map(row)}</ul>
        <ListEnd list={list} />
      </div>
      {chosen.length > 0 && <Comparison app={app} chosen={chosen} clear={() => setChosen([])} />}
    </>
  );
}

function ListEnd({ list }: Pick<Props, 'list'>): JSX.Element | null {
  const note = (content: ReactNode) => <div className="cs-Reports-note">{content}</div>;
  const link = (label: string, action: () => Promise<void>) => (
    <button className="cs-Link" onClick={() => void action()}>
      {label}
    </button>
  );
  if (list.failure) return null;
  if (!list.reports) return note(<ActivityView text="Loading…" />);
  if (list.next) return note(link('Show older reports', () => list.loadMore()));
  if (list.reports.length > 0) return null;
  if (list.query.trim()) return note(<p>No report matches “{list.query}”.</p>);
  return note(
    <>
      <h3>No reports yet</h3>
      <p>
        In a notebook, choose <b>NVIDIA Nsight › Profiling with Nsight Systems…</b>, then select a
        cell and press the stopwatch on the toolbar.
      </p>
      <p>To add a report that you already have, double-click it in the file browser.</p>
    </>,
  );
}

function Comparison(props: Pick<Props, 'app'> & { chosen: Report[]; clear: () => void }) {
  const [base, next] = [...props.chosen].sort(byRecording);
  const names = tellApart(next ? [base, next] : [base]);
  const compare = () =>
    void props.app.commands.execute(Commands.compare, { base: base.id, new: next.id });
  const ids = props.chosen.map(report => report.id).sort();
  const isPair = ids.length <= 2;
  return (
    <div className="cs-Reports-compare">
      <dl aria-live="polite" hidden={!isPair}>
        <dt>Before</dt>
        <dd title={placeOf(base)}>{names[0]}</dd>
        <dt>After</dt>
        <dd title={next && placeOf(next)}>{names.at(1) ?? <i>Choose another report</i>}</dd>
      </dl>
      <button className="jp-mod-styled jp-mod-reject" onClick={props.clear}>
        Clear
      </button>
      <button className="jp-mod-styled jp-mod-accept" disabled={!next || !isPair} onClick={compare}>
        Compare
      </button>
      {next?.tool === 'nsys' && (
        <button
          className="jp-mod-styled jp-mod-accept cs-Reports-job"
          title={`Open the ${ids.length} reports as the ranks of one job`}
          onClick={() => void props.app.commands.execute(Commands.openSet, { ids })}
        >
          Open as one job
        </button>
      )}
    </div>
  );
}

function without(reports: Report[], id: string): Report[] {
  return reports.filter(report => report.id !== id);
}
