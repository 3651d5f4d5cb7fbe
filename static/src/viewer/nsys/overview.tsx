/** The answer: how long it took, how busy the GPUs were, and why. */

import { Clipboard } from '@jupyterlab/apputils';
import { copyIcon } from '@jupyterlab/ui-components';
import React, { useState } from 'react';

import type { Finding, NsysSummary } from '../../api';
import { Prose } from '../../ui/prose';
import { Figure } from '../common/bar';
import { IconButton } from '../common/controls';
import { formatCount, formatDuration, formatPercent, percentOf } from '../common/units';
import { Notes } from '../common/states';
import type { TimelineModel } from '../timeline/model';

function Figures({ summary }: { summary: NsysSummary }): JSX.Element {
  const { cells, gpus } = summary;
  const cells_ns = cells.reduce((sum, cell) => sum + cell.total_ns, 0);
  return (
    <div className="cs-figures">
      <Figure
        label={cells_ns ? 'Cell time' : 'Duration'}
        value={formatDuration(cells_ns || summary.duration_ns)}
        note={formatCount(summary.event_count, 'event')}
      />
      {gpus.map(({ device, name, busy_ns, span_ns }) => {
        // A cell that launches one kernel keeps the GPU busy for all of the GPU's own span.
        const whole_ns = cells_ns ? Math.max(cells_ns, busy_ns) : span_ns;
        const percent = percentOf(busy_ns, whole_ns);
        return (
          <Figure
            key={device}
            label={[`GPU ${device} busy`, name].filter(Boolean).join(' · ')}
            value={formatPercent(percent)}
            note={`${formatDuration(busy_ns)} of ${formatDuration(whole_ns)}`}
            percent={percent}
          />
        );
      })}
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

/** The title leads, without saying again what the message says. */
function Statement({ finding: { title, message } }: { finding: Finding }): JSX.Element {
  return (
    <span>
      <strong>{title}</strong>{' '}
      {message.startsWith(`${title} `) ? message.slice(title.length + 1) : message}
    </span>
  );
}

function Findings({ findings, model }: { findings: Finding[]; model: TimelineModel }): JSX.Element {
  const [open, setOpen] = useState(0);
  const choose = (index: number): void => {
    const { start_ns, end_ns, title, lane } = findings[index];
    setOpen(index);
    if (end_ns <= start_ns) return;
    model.update({ mark: { start_ns, end_ns, title } });
    model.show({ start_ns, end_ns }, 0.5);
    if (lane !== null) model.revealLane(lane);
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
            <span className="cs-cost" data-plain={finding.cost_ns === 0}>
              {finding.cost_ns ? formatDuration(finding.cost_ns) : 'Note'}
            </span>
            <Statement finding={finding} />
          </button>
          {index === open && <Fix finding={finding} />}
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
        <Notes notes={[...summary.dropped, ...summary.diagnostics].map(note => note.message)} />
      </div>
    </section>
  );
}
