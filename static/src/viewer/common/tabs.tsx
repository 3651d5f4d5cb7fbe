import React, { useLayoutEffect, useRef, useState } from 'react';

import { useSize } from '../../ui/hooks';

interface TabsProps {
  label: string;
  tabs: readonly { id: string; label: string }[];
  current: string;
  onChange: (id: string) => void;
}

/** One row of tabs, with a menu of those that do not fit. The arrow keys move along the row. */
export function Tabs({ label, tabs, current, onChange }: TabsProps): JSX.Element {
  const ref = useRef<HTMLDivElement>(null);
  const { width } = useSize(ref);
  const [fitting, setFitting] = useState(Infinity);
  useLayoutEffect(() => {
    const buttons = [...ref.current!.children] as HTMLElement[];
    setFitting(buttons.filter(({ offsetTop }) => offsetTop === buttons[0].offsetTop).length);
  }, [width, tabs.length]);
  const [shown, more] = [tabs.slice(0, fitting), tabs.slice(fitting)];
  const position = shown.findIndex(tab => tab.id === current);
  const stop = Math.max(position, 0);

  const onKeyDown = (event: React.KeyboardEvent): void => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) {
      const index = (stop + step + shown.length) % shown.length;
      onChange(tabs[index].id);
      (event.currentTarget.children[index] as HTMLElement).focus();
    }
  };
  return (
    <>
      <div ref={ref} className="cs-tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
        {tabs.map((tab, index) => (
          <button
            key={tab.id}
            role="tab"
            aria-selected={tab.id === current}
            tabIndex={index === stop ? 0 : -1}
            data-fits={index < fitting}
            onClick={() => onChange(tab.id)}
          >
            {tab.label}
          </button>
        ))}
      </div>
      {more.length > 0 && (
        <select
          className="cs-more-tabs"
          aria-label={`More ${label.toLowerCase()}`}
          data-chosen={position < 0}
          value={position < 0 ? current : ''}
          onChange={event => onChange(event.target.value)}
        >
          <option value="" disabled>
            {more.length} more
          </option>
          {more.map(tab => (
            <option key={tab.id} value={tab.id}>
              {tab.label}
            </option>
          ))}
        </select>
      )}
    </>
  );
}
