import React from 'react';

import { Commands } from '../commands';
import { IconButton } from '../viewer/common/controls';
import { useServices } from '../viewer/services';
import { exportIcon } from './icon';

/** A report, the ranks of a job, or a comparison of two reports or of two jobs. */
export type Exported =
  { id: string } | { set: string } | { base: string; new: string; sets?: boolean };

export function ExportButton({ of }: { of: Exported }): JSX.Element | null {
  const { commands } = useServices();
  return commands.hasCommand(Commands.exportReport) ? (
    <IconButton
      icon={exportIcon}
      label="Export to share, without environment variables or output"
      text="Export"
      onClick={() => commands.execute(Commands.exportReport, of)}
    />
  ) : null;
}
