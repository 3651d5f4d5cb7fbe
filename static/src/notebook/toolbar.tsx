/** The notebook toolbar's profile button, and the stop button that joins it during a capture. */
import type { NotebookPanel } from '@jupyterlab/notebook';
import { ReactWidget, ToolbarButtonComponent, UseSignal } from '@jupyterlab/ui-components';
import type { CommandRegistry } from '@lumino/commands';
import type { Widget } from '@lumino/widgets';
import React from 'react';

import { TOOL_NAMES, useLive, type Kernel, type Live } from '../api';
import { Commands } from '../commands';
import { profileIcon, stopCaptureIcon } from '../icons';
import { kernelOf } from './kernel';

interface Props {
  panel: NotebookPanel;
  live: Live;
  commands: CommandRegistry;
}

export function createToolbarItem(props: Props): Widget {
  const item = ReactWidget.create(
    <UseSignal signal={props.panel.sessionContext.kernelChanged}>
      {() => <Buttons {...props} />}
    </UseSignal>,
  );
  item.addClass('cs-Toolbar');
  return item;
}

function Buttons({ panel, live, commands }: Props): JSX.Element {
  useLive(live);
  const kernel = kernelOf(panel, live);
  const run = (command: string) => () => void commands.execute(command, { notebook: panel.id });
  return (
    <>
      <ToolbarButtonComponent
        className="cs-Toolbar-profile"
        icon={profileIcon}
        label={kernel?.tool ?? undefined}
        tooltip={describe(kernel)}
        enabled={!!kernel?.tool}
        onClick={run(Commands.profile)}
      />
      {kernel?.state === 'collecting' && (
        <ToolbarButtonComponent
          className="cs-Toolbar-stop"
          icon={stopCaptureIcon}
          label="Stop"
          tooltip="Stop recording"
          onClick={run(Commands.stop)}
        />
      )}
    </>
  );
}

function describe(kernel: Kernel | undefined): string {
  const action = 'Run and profile selected cells';
  if (kernel?.tool) return `${action} with ${TOOL_NAMES[kernel.tool]}`;
  if (kernel?.next?.tool) return `${action} (restart the kernel first)`;
  return `${action} (choose a tool in the NVIDIA Nsight menu first)`;
}
