import React, { useMemo } from 'react';

import type { FrameSource } from '../../api';
import { useReply } from '../../ui/hooks';
import { Source, SourceLine } from '../common/source';
import { FailureNote } from '../common/states';
import { formatDuration, percentOf } from '../common/units';
import type { Span } from '../timeline/span';

const ABSENT = {
  user: 'The report has no copy of this file. Its manifest keeps those that fit.',
  library: 'Only the source of your own cells and files is kept.',
  native: 'Native code has no source here.',
};

/** All of the file if it was kept; otherwise the numbers of its sampled lines. */
function linesOf({ source, lines, total_ns }: FrameSource): SourceLine[] {
  const percents = new Map(lines.map(each => [each.line, percentOf(each.total_ns, total_ns)]));
  if (source === null)
    return [...percents].map(([number, percent]) => ({ number, percent, text: '' }));
  return source
    .trimEnd()
    .split(/\r\n?|\n/)
    .map((text, index) => ({ number: index + 1, text, percent: percents.get(index + 1) ?? 0 }));
}

interface ListingProps {
  /** The report's. */
  route: string;
  frame: number;
  range: Span | null;
}

/** The cell or file that a frame is in, at its line. */
export function FrameListing({ route, frame, range }: ListingProps): JSX.Element {
  const reply = useReply<FrameSource>(`${route}/frames/${frame}/source`, { ...range });
  const { value, failure } = reply;
  const lines = useMemo(() => value && linesOf(value), [value]);
  return (
    <div className="cs-beside cs-frame-listing" aria-busy={reply.loading}>
      {failure && <FailureNote failure={failure} onRetry={reply.retry} />}
      {value && lines && (
        <>
          <h3 title={value.file}>{value.file.split('/').slice(-2).join('/')}</h3>
          {value.kind === 'native' && <p>{value.function}</p>}
          {value.source === null && <p className="cs-muted">{ABSENT[value.kind]}</p>}
          {value.lines[0]?.line === 0 && (
            <p className="cs-muted">
              nsys gave no line for {formatDuration(value.lines[0].total_ns)} in this file.
            </p>
          )}
          {lines.length > 0 && (
            <Source
              label={`Source of ${value.file}`}
              lines={lines}
              language="python"
              current={value.line ?? undefined}
            />
          )}
        </>
      )}
    </div>
  );
}
