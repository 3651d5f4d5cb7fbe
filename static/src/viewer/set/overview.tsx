/** The answer for a job: who is late, what is wrong with the files, and how well the clocks agree. */

import React from 'react';

import type { Finding, SetSummary } from '../../api';
import { Commands } from '../../commands';
import { Figure } from '../common/bar';
import { Notes } from '../common/states';
import { formatCount, formatDuration } from '../common/units';
import { HOT_LINES } from '../nsys/columns';
import { Findings } from '../nsys/overview';
import { useServices } from '../services';
import type { TimelineModel } from '../timeline/model';

const PROBLEMS = { missing: 'Missing', damaged: 'Damaged', short: 'Short' };
const METHODS = {
  collectives: 'by collectives',
  wall_time: 'by wall time',
  one_clock: 'one clock',
};

function Alignment({ alignment }: Pick<SetSummary, 'alignment'>): JSX.Element {
  const { method, error_ns, message } = alignment;
  return (
    <div title={message}>
      <Figure
        label="Error between the clocks"
        value={error_ns === null ? 'Unknown' : formatDuration(error_ns)}
        note={METHODS[method]}
      />
    </div>
  );
}

function Problems({ problems }: Pick<SetSummary, 'problems'>): JSX.Element | null {
  return problems.length === 0 ? null : (
    <ol className="cs-problems" aria-label="Ranks with problems">
      {problems.map(({ kind, message }, index) => (
        <li key={index}>
          <span className="cs-cost">{PROBLEMS[kind]}</span>
          <span>{message}</span>
        </li>
      ))}
    </ol>
  );
}

interface OverviewProps {
  summary: SetSummary;
  model: TimelineModel;
}

export function SetOverview({ summary, model }: OverviewProps): JSX.Element {
  const { commands } = useServices();
  const { duration_ns, ranks, findings, alignment } = summary;
  const linkToRank = ({ rank, line }: Finding) => {
    const id = ranks.find(row => row.rank === rank)?.report_id;
    const view = line === null ? undefined : HOT_LINES;
    return (
      id && (
        <p className="cs-fix">
          <button
            className="cs-Link"
            onClick={() => void commands.execute(Commands.openReport, { id, view })}
          >
            Open rank {rank}’s report
          </button>
        </p>
      )
    );
  };
  return (
    <section className="cs-overview" aria-label="Summary">
      <div className="cs-figures">
        <Figure
          label="Duration"
          value={formatDuration(duration_ns)}
          note={formatCount(ranks.length, 'rank')}
        />
        <Alignment alignment={alignment} />
      </div>
      <div className="cs-answer">
        <Problems problems={summary.problems} />
        {findings.length ? (
          <Findings findings={findings} model={model} link={linkToRank} />
        ) : (
          <p className="cs-empty">Nothing stands out. The tables below compare the ranks.</p>
        )}
        <Notes notes={[alignment.message, ...summary.warnings]} />
      </div>
    </section>
  );
}
