/** The answer: how long it took, how busy the GPUs were, and why. */

import { Clipboard } from '@jupyterlab/apputils';
import { copyIcon } from '@jupyterlab/ui-components';
import React, { ReactNode, useState } from 'react';

import type { Finding, NsysSummary } from '../../api';
import { Prose } from '../../ui/prose';
import { Figure } from '../common/bar';
import { IconButton } from '../common/controls';
import { formatCount, formatDuration, formatPercent } from '../common/units';
import { Notes } from '../common/states';
import type { TimelineModel } from '../timeline/model';

function Figures({ summary }: { summary: NsysSummary }): JSX.Element {
  const { cell_time_ns, duration_ns, event_count, gpus } = summary;
  return (
    <div className="cs-figures">
      <Figure
        label={cell_time_ns ? 'Cell time' : 'Duration'}
        value={formatDuration(cell_time_ns || duration_ns)}
        note={formatCount(event_count, 'event')}
      />
      {gpus.map(({ device, name, busy_ns, whole_ns, busy_share }) => (
        <Figure
          key={device}
          label={[`GPU ${device} busy`, name].filter(Boolean).join(' · ')}
          value={formatPercent(100 * busy_share)}
          note={`${formatDuration(busy_ns)} of ${formatDuration(whole_ns)}`}
          percent={100 * busy_share}
        />
      ))}
    </div>
  );
}

function Fix({ finding: { fix, code } }: { finding: Finding }): JSX.Element {
  const at = code ? fix.indexOf(code) : -1;
  return (
    <p className="cs-fix">
      <strong>Fix: </strong>
      {code && at >= 0 ? (
        <>
          <Prose text={fix.slice(0, at)} />
          <code className="cs-Code">{code}</code>
          <IconButton
            icon={copyIcon}
            label="Copy this line"
            onClick={() => Clipboard.copyToSystem(code)}
          />
          <Prose text={fix.slice(at + code.length)} />
        </>
      ) : (
        <Prose text={fix} />
      )}
    </p>
  );
}

interface FindingsProps {
  findings: Finding[];
  model: TimelineModel;
  /** Where the open finding leads, besides the timeline. */
  link?: (finding: Finding) => ReactNode;
}

export function Findings({ findings, model, link }: FindingsProps): JSX.Element {
  const [open, setOpen] = useState(0);
  const choose = (index: number): void => {
    const { start_ns, end_ns, title, lane } = findings[index];
    setOpen(index);
    if (start_ns < end_ns) model.showPlace({ start_ns, end_ns, title }, 0.5, lane);
  };
  return (
    <ol className="cs-findings" aria-label="Findings">
      {findings.map((finding, index) => (
        <li key={finding.id} data-open={index === open}>
          <button
            aria-expanded={index === open}
            title={finding.end_ns > finding.start_ns ? 'Show on the timeline' : undefined}
            onClick={() => choose(index)}
          >
            <span className="cs-cost" data-plain={finding.cost_ns === 0 || finding.minor}>
              {finding.cost_ns ? formatDuration(finding.cost_ns) : 'Note'}
            </span>
            <span>
              <strong>{finding.lead}</strong> <Prose text={finding.detail} />
            </span>
          </button>
          {index === open && finding.fix && <Fix finding={finding} />}
          {index === open && link?.(finding)}
        </li>
      ))}
    </ol>
  );
}

export function Overview({
  summary,
  model,
}: {
  summary: NsysSummary;
  model: TimelineModel;
}): JSX.Element {
  return (
    <section className="cs-overview" aria-label="Summary">
      <Figures summary={summary} />
      <div className="cs-answer">
        {summary.findings.length ? (
          <Findings findings={summary.findings} model={model} />
        ) : (
          <p className="cs-empty">Nothing stands out. The tables below rank where the time went.</p>
        )}
        <Notes
          notes={[
            ...(summary.unfinished ? [`This run did not finish. ${summary.unfinished}`] : []),
            ...summary.warnings,
            ...[...summary.dropped, ...summary.diagnostics].map(note => note.message),
          ]}
        />
      </div>
    </section>
  );
}
