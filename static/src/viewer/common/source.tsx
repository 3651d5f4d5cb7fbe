import React, { useEffect, useMemo, useRef } from 'react';

import { useServices } from '../services';
import { formatPercent, largest, percentOf } from './units';
import { useVirtualRows } from './virtual';

const LINE_PX = 20;

export interface SourceLine {
  number: number;
  text: string;
  /** Its share of the samples. */
  percent: number;
  note?: string;
}

function Code({ text, language }: { text: string; language: string | null }): JSX.Element {
  const { languages } = useServices();
  const ref = useRef<HTMLElement>(null);
  useEffect(() => {
    const [plain, colored] = [document.createTextNode(text), document.createElement('span')];
    const spec = language && languages?.findByName(language);
    ref.current!.replaceChildren(plain);
    if (spec) void languages?.highlight(text, spec, colored).then(() => plain.replaceWith(colored));
  }, [text, language, languages]);
  return <code ref={ref} />;
}

interface SourceProps {
  label: string;
  lines: readonly SourceLine[];
  /** A name that JupyterLab's editor knows, or null for plain text. */
  language: string | null;
  /** The number of the line to mark and scroll to. */
  current?: number;
}

/** Source code, each line shaded by its share of the samples. */
export function Source({ label, lines, language, current }: SourceProps): JSX.Element {
  const { ref, onScroll, first, last, style } = useVirtualRows(lines.length, LINE_PX);
  const most = useMemo(() => largest(lines, line => line.percent), [lines]);
  useEffect(() => {
    const box = ref.current!;
    const top_px = lines.findIndex(line => line.number === current) * LINE_PX;
    if (top_px < box.scrollTop || top_px + LINE_PX > box.scrollTop + box.clientHeight) {
      box.scrollTop = top_px - Math.floor(box.clientHeight / LINE_PX / 3) * LINE_PX;
    }
  }, [ref, lines, current]);
  return (
    <div
      ref={ref}
      className="cs-source"
      role="region"
      tabIndex={0}
      aria-label={label}
      onScroll={onScroll}
    >
      <div style={{ ...style, lineHeight: `${LINE_PX}px` }}>
        {lines.slice(first, last).map(({ number, text, percent, note }) => (
          <div
            key={number}
            aria-current={number === current}
            style={{ '--cs-heat': percentOf(percent, most) / 100 } as React.CSSProperties}
          >
            <span className="cs-source-share">{percent > 0 && formatPercent(percent)}</span>
            <span className="cs-source-number">{number}</span>
            <Code text={text} language={language} />
            {note && <span className="cs-source-note">{note}</span>}
          </div>
        ))}
      </div>
    </div>
  );
}
