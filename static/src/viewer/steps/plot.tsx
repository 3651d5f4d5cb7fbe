/** The time of each step, and how the typical one divides. */

import React, { useMemo } from 'react';

import type { StepRow, StepsSummary } from '../../api';
import { formatDuration, formatNumber, formatPercent, largest, percentOf } from '../common/units';

const BARS_MAX = 240;
const NAMED_MAX = 5;
/** One very long step would flatten the others, so the plot ends at this many typical steps. */
const HEIGHT_MAX_STEPS = 5;
const HEADROOM = 1.15;
const PARTS = [
  ['gpu_ns', 'GPU work'],
  ['communication_ns', 'Communication'],
  ['idle_ns', 'GPU idle'],
] as const;

type Times = StepsSummary['typical'];

export function stepNote({ warm_up, slow }: { warm_up?: unknown; slow?: unknown }): string {
  return warm_up ? 'Warm-up' : slow ? 'Slow' : '';
}

/** The longest of each `size` steps in a row. */
function thinOut(steps: StepRow[], size: number): StepRow[] {
  const kept: StepRow[] = [];
  steps.forEach((step, position) => {
    const bar = Math.floor(position / size);
    if (bar === kept.length || step.total_ns > kept[bar].total_ns) kept[bar] = step;
  });
  return kept;
}

function Parts({ times }: { times: Times }): JSX.Element {
  return (
    <>
      {PARTS.map(([key]) => (
        <span
          key={key}
          data-part={key}
          style={{ flexGrow: percentOf(times[key], times.total_ns) }}
        />
      ))}
    </>
  );
}

function Typical({ times, divided }: { times: Times; divided: boolean }): JSX.Element {
  return (
    <div className="cs-steps-line" role="group" aria-label="Typical step">
      <span>
        Typical step <strong>{formatDuration(times.total_ns)}</strong>
      </span>
      {divided &&
        PARTS.filter(([key]) => times[key] > 0).map(([key, label]) => (
          <span key={key} title={formatDuration(times[key])}>
            <i data-part={key} /> {label} {formatPercent(percentOf(times[key], times.total_ns))}
          </span>
        ))}
      {divided && (
        <span className="cs-steps-typical" aria-hidden="true">
          <Parts times={times} />
        </span>
      )}
    </div>
  );
}

function SlowSteps({ steps, onChoose }: Pick<PlotProps, 'steps' | 'onChoose'>): JSX.Element | null {
  const slow = steps.filter(step => step.slow).sort((one, other) => other.total_ns - one.total_ns);
  return slow.length === 0 ? null : (
    <div className="cs-steps-line" role="group" aria-label="Slow steps">
      <span>Slow:</span>
      {slow.slice(0, NAMED_MAX).map(step => (
        <button key={step.index} className="cs-Link" onClick={() => onChoose(step)}>
          step {step.index} ({formatDuration(step.total_ns)})
        </button>
      ))}
      {slow.length > NAMED_MAX && <span>and {formatNumber(slow.length - NAMED_MAX)} more</span>}
    </div>
  );
}

interface PlotProps {
  steps: StepRow[];
  typical: Times;
  /** Whether the report has GPU work to divide steps by. */
  divided: boolean;
  chosen?: StepRow;
  onChoose: (step: StepRow) => void;
}

/** The table beside it has the same steps, for the keyboard and for screen readers. */
export function StepPlot({ steps, typical, divided, chosen, onChoose }: PlotProps): JSX.Element {
  const size = Math.ceil(steps.length / BARS_MAX);
  const bars = useMemo(() => thinOut(steps, size), [steps, size]);
  const longest_ns = Math.max(
    largest(bars, step => step.total_ns),
    typical.total_ns,
  );
  const top_ns = Math.min(HEADROOM * longest_ns, HEIGHT_MAX_STEPS * typical.total_ns);
  const height = (time_ns: number) => `${Math.min(100, percentOf(time_ns, top_ns))}%`;
  return (
    <div className="cs-beside cs-steps">
      <Typical times={typical} divided={divided} />
      <div className="cs-steps-plot" role="img" aria-label="The time of each step">
        {bars.map(step => (
          <div
            key={step.index}
            title={`Step ${step.index}: ${formatDuration(step.total_ns)} ${stepNote(step)}`.trim()}
            data-step={step.index}
            data-note={stepNote(step)}
            data-cut={step.total_ns > top_ns}
            data-chosen={step === chosen}
            onClick={() => onChoose(step)}
          >
            <div style={{ height: height(step.total_ns) }}>{divided && <Parts times={step} />}</div>
          </div>
        ))}
        <hr style={{ bottom: height(typical.total_ns) }} />
        <span>{formatDuration(top_ns)}</span>
      </div>
      <div className="cs-steps-axis">
        <span>Step {steps[0].index}</span>
        {size > 1 && <span>Each bar is the longest of {formatNumber(size)}</span>}
        <span>{steps.at(-1)!.index}</span>
      </div>
      <SlowSteps steps={steps} onChoose={onChoose} />
    </div>
  );
}
