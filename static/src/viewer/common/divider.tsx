import React, { useRef } from 'react';

const MIN_PERCENT = 5;
const MAX_PERCENT = 85;
const KEY_PERCENT = 5;

interface DividerProps {
  label: string;
  /** The share of the parent's height that lies below the divider. */
  percent: number;
  onChange: (percent: number) => void;
}

/** A horizontal edge that the pointer and the arrow keys move. */
export function Divider({ label, percent, onChange }: DividerProps): JSX.Element {
  const ref = useRef<HTMLDivElement>(null);
  const move = (to: number): void => onChange(Math.min(MAX_PERCENT, Math.max(MIN_PERCENT, to)));
  const onPointerMove = (event: React.PointerEvent): void => {
    if (ref.current!.hasPointerCapture(event.pointerId)) {
      const { bottom, height } = ref.current!.parentElement!.getBoundingClientRect();
      move((100 * (bottom - event.clientY)) / height);
    }
  };
  return (
    <div
      ref={ref}
      className="cs-divider"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-valuenow={Math.round(percent)}
      onPointerDown={event => ref.current!.setPointerCapture(event.pointerId)}
      onPointerMove={onPointerMove}
      onKeyDown={event =>
        move(percent + ({ ArrowUp: KEY_PERCENT, ArrowDown: -KEY_PERCENT }[event.key] ?? 0))
      }
    />
  );
}
