import { RefObject, useRef, useState } from 'react';

import { useSize } from '../../ui/hooks';

/** Rows kept beyond each edge, so that fast scrolling shows no gap. */
const SPARE_ROWS = 8;

interface VirtualRows {
  /** For the scrolling element. */
  ref: RefObject<HTMLDivElement>;
  onScroll: () => void;
  /** The rows to render, and the style of the element that holds them. */
  first: number;
  last: number;
  style: { height: number; paddingTop: number };
}

/** Which of `count` equal rows are in sight, so that only those need be in the page. */
export function useVirtualRows(count: number, row_px: number): VirtualRows {
  const ref = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const shown = Math.ceil(useSize(ref).height / row_px) + 2 * SPARE_ROWS;
  const first = Math.max(0, Math.min(top - SPARE_ROWS, count - shown));
  return {
    ref,
    onScroll: () => setTop(Math.floor(ref.current!.scrollTop / row_px)),
    first,
    last: Math.min(count, first + shown),
    style: { height: count * row_px, paddingTop: first * row_px },
  };
}
