import React from 'react';

interface TabsProps {
  label: string;
  tabs: readonly { id: string; label: string }[];
  current: string;
  onChange: (id: string) => void;
}

/** A row of tabs. The arrow keys move between them. */
export function Tabs({ label, tabs, current, onChange }: TabsProps): JSX.Element {
  const onKeyDown = (event: React.KeyboardEvent): void => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) {
      const index = (tabs.findIndex(tab => tab.id === current) + step + tabs.length) % tabs.length;
      onChange(tabs[index].id);
      (event.currentTarget.children[index] as HTMLElement).focus();
    }
  };
  return (
    <div className="cs-tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {tabs.map(tab => (
        <button
          key={tab.id}
          role="tab"
          aria-selected={tab.id === current}
          tabIndex={tab.id === current ? 0 : -1}
          onClick={() => onChange(tab.id)}
        >
          {tab.label}
        </button>
      ))}
    </div>
  );
}
