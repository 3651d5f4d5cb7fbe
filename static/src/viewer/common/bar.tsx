import React from 'react';

/** A decoration beside a number, which says the same to a screen reader. */
export function Bar({ percent, tone = 'plain' }: { percent: number; tone?: string }): JSX.Element {
  return (
    <span className="cs-bar" data-tone={tone} aria-hidden="true">
      {percent > 0 && <span style={{ width: `${Math.min(100, percent)}%` }} />}
    </span>
  );
}

interface FigureProps {
  label: string;
  value: string;
  note?: string;
  percent?: number | null;
}

/** One headline number. */
export function Figure({ label, value, note, percent }: FigureProps): JSX.Element {
  return (
    <div className="cs-figure" role="group" aria-label={label}>
      <div className="cs-figure-label" title={label}>
        {label}
      </div>
      <div className="cs-figure-value">
        <strong>{value}</strong> {note && <span className="cs-muted">{note}</span>}
      </div>
      {typeof percent === 'number' && <Bar percent={percent} />}
    </div>
  );
}
