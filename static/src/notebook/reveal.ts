import { NotebookPanel } from '@jupyterlab/notebook';
import type { CommandRegistry } from '@lumino/commands';

import type { Report } from '../api';

/** Opens the report's notebook, at its cell if that is still there. */
export async function revealCell(commands: CommandRegistry, report: Report): Promise<void> {
  const panel: unknown = await commands.execute('docmanager:open', { path: report.notebook });
  if (!(panel instanceof NotebookPanel)) return;
  await panel.revealed;
  const notebook = panel.content;
  const index = notebook.widgets.findIndex(cell => cell.model.id === report.cell_id);
  if (index < 0) return;
  notebook.activeCellIndex = index;
  notebook.deselectAll();
  await notebook.scrollToItem(index);
}
