/** Pinning a report as its cell's baseline. */
import type { JupyterFrontEnd } from '@jupyterlab/application';

import { request, type Live, type Report } from '../api';
import { Commands } from '../commands';
import { showFailure } from '../ui/failure';

/** The button in a cell's summary. Its value is its report's id; a sanitizer drops its name. */
const SUMMARY_BUTTON = '.cellsight-brief button[value]';
const PIN = 'Pin as baseline';
const UNPIN = 'Unpin baseline';

export function pinLabel(pinned: boolean): string {
  return pinned ? UNPIN : PIN;
}

/** A summary is static HTML, so its button is told what it would do next. */
function relabel({ id, pinned }: Report): void {
  for (const button of document.querySelectorAll<HTMLButtonElement>(SUMMARY_BUTTON)) {
    if (button.value === id) button.textContent = pinLabel(!!pinned);
  }
}

export function addPinCommand(app: JupyterFrontEnd, live: Live): void {
  app.commands.addCommand(Commands.pin, {
    label: ({ pinned }) => pinLabel(pinned === false),
    execute: ({ id, pinned = true }) =>
      request<Report>(`reports/${id as string}`, { method: 'PATCH', body: { pinned } }).then(
        relabel,
        error => showFailure('Could not change the baseline', error),
      ),
  });
  live.event.connect((_, event) => event.type === 'report' && relabel(event.report));

  // Just before JupyterLab sees the click, the button becomes one of its command links, which ask
  // first in a notebook that is not trusted.
  const link = ({ target }: Event): void => {
    if (!(target instanceof HTMLButtonElement && target.matches(SUMMARY_BUTTON))) return;
    const args = { id: target.value, pinned: target.textContent !== UNPIN };
    app.commandLinker.connectNode(target, Commands.pin, args);
  };
  document.addEventListener('click', link, { capture: true });
}
