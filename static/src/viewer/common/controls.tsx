import { downloadIcon, LabIcon } from '@jupyterlab/ui-components';
import React, { useContext } from 'react';

import { ApiError, Query, requestRaw } from '../../api';
import { download } from '../../ui/download';
import { showFailure } from '../../ui/failure';
import { CurrentContext } from './current';

const CHANGED = {
  message: 'This file changed after it was opened.',
  reason: 'report_changed',
  hint: 'The tab now shows what it holds. Save the table again.',
};

interface IconButtonProps {
  icon: LabIcon;
  label: string;
  /** Shown beside the icon, where the tab is wide enough. */
  text?: string;
  disabled?: boolean;
  onClick: () => unknown;
}

export function IconButton({ icon, label, text, disabled, onClick }: IconButtonProps): JSX.Element {
  return (
    <button
      className="cs-button"
      title={label}
      aria-label={label}
      disabled={disabled}
      onClick={() => void onClick()}
    >
      <icon.react tag="span" />
      {text && <span className="cs-wide-only">{text}</span>}
    </button>
  );
}

export function Filter({
  value,
  onChange,
  placeholder = 'Filter',
  label = 'Filter rows',
}: {
  placeholder?: string;
  label?: string;
  value: string;
  onChange: (value: string) => void;
}): JSX.Element {
  return (
    <input
      type="search"
      placeholder={placeholder}
      aria-label={label}
      value={value}
      onChange={event => onChange(event.target.value)}
    />
  );
}

/** Saves a table of the daemon's as the file `name`. */
export function CsvButton({
  route,
  query,
  name,
}: {
  route: string;
  query?: Query;
  name: string;
}): JSX.Element {
  const isCurrent = useContext(CurrentContext);
  const save = async (): Promise<void> => {
    const response = await requestRaw(route, { query: { ...query, format: 'csv' } });
    const table = await response.blob();
    if (!(await isCurrent())) throw new ApiError(CHANGED);
    const href = URL.createObjectURL(table);
    download(href, name);
    URL.revokeObjectURL(href);
  };
  return (
    <IconButton
      icon={downloadIcon}
      label="Download this table as CSV"
      text="CSV"
      onClick={() => save().catch(error => showFailure('Could not download the table', error))}
    />
  );
}
