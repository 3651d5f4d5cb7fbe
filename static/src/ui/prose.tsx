import React from 'react';

/** The daemon's advice, which puts commands between backticks. */
export function Prose({ text }: { text?: string | null }): JSX.Element {
  const parts = (text ?? '').split(/`([^`\n]+)`/);
  return (
    <>
      {parts.map((part, index) =>
        index % 2 ? (
          <code key={index} className="cs-Code">
            {part}
          </code>
        ) : (
          part
        ),
      )}
    </>
  );
}
