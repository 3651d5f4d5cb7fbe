/** Running a notebook's cells between a capture's start and stop. */
import type { Cell } from '@jupyterlab/cells';
import { NotebookActions, type Notebook, type NotebookPanel } from '@jupyterlab/notebook';

import { ApiError, request, type Kernel } from '../api';
import { connectionOf, stopCapture, waitForTurn, type Connection } from './kernel';
import { Place } from './order';
import { CellProgress } from './waiting';
import type { CellResults } from './results';

const STOP_ATTEMPTS = 3;

/** The selected cells that have something to run. */
export function selectedCode(notebook: Notebook): Cell[] {
  return selected(notebook).filter(hasCode);
}

/** One notebook's captures, which take turns. */
export class Captures {
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly panel: NotebookPanel,
    private readonly results: CellResults,
  ) {}

  /** Profiles the cells that are selected now. Resolves once the kernel is free again. */
  profile(args?: string): Promise<void> {
    const cells = selected(this.panel.content);
    const ids = cells.map(cell => cell.model.id);
    const place = new Place(this.panel.sessionContext, () => waiting.dispose());
    const waiting = new CellProgress(cells.filter(hasCode).at(-1)!, {
      cancel: () => place.withdraw(),
    });
    const turn = this.queue
      .then(() => this.capture(ids, args, place, waiting))
      .finally(() => place.fail());
    this.queue = turn.catch(() => undefined);
    return turn;
  }

  /** Ends the capture that this browser tab began before it was reloaded, if there is one. */
  async resume(): Promise<void> {
    const connection = connectionOf(this.panel);
    const reportId = connection && sessionStorage.getItem(storageKey(connection));
    if (!reportId) return;
    const turn = waitForTurn(connection).then(() => finish(connection, reportId));
    this.queue = turn.catch(() => undefined);
    await turn;
  }

  private async capture(
    ids: string[],
    args: string | undefined,
    place: Place,
    waiting: CellProgress,
  ) {
    // Like any queued cell, these do not run after an earlier one has failed or been interrupted.
    const connection = (await place.ahead) && place.waiting && connectionOf(this.panel);
    if (!connection || !(await waitForTurn(connection)) || !place.waiting) return;
    const code = this.cellsOf(ids).filter(hasCode);
    const cellId = code.at(-1)?.model.id;
    if (!cellId) return place.withdraw();

    const source = code.map(cell => cell.model.sharedModel.getSource()).join('\n\n');
    const body = { args, notebook: this.panel.context.path, cell_id: cellId, source };
    this.results.placeholder = waiting;
    const started = await request<Kernel>(`kernels/${connection.id}/start`, {
      method: 'POST',
      body,
    });
    const reportId = started.report_id!;
    try {
      sessionStorage.setItem(storageKey(connection), reportId);
      this.results.expect(reportId, cellId);
      const cells = this.cellsOf(ids);
      if (place.waiting) await place.send(cells, () => this.run(cells), started.repeat ?? 1);
    } finally {
      // Closing the notebook ends the wait for its cells, but not the cells.
      if (this.panel.isDisposed) await waitOnClone(connection);
      await finish(connection, reportId);
    }
  }

  /** Those that are still in the notebook. Moving a cell replaces its widget, but keeps its id. */
  private cellsOf(ids: string[]): Cell[] {
    if (this.panel.isDisposed) return [];
    return this.panel.content.widgets.filter(cell => ids.includes(cell.model.id));
  }

  /** JupyterLab 4.0 can run only the selection, which may have moved on while we waited. */
  private async run(cells: Cell[]): Promise<boolean> {
    if (cells.length === 0) return true;
    const { content: notebook, sessionContext } = this.panel;
    const { activeCellIndex, mode } = notebook;
    const moved = !cells.includes(notebook.activeCell!);
    notebook.activeCellIndex = notebook.widgets.indexOf(cells[0]);
    notebook.deselectAll();
    cells.forEach(cell => notebook.select(cell));
    const running = NotebookActions.run(notebook, sessionContext);
    if (moved) {
      notebook.activeCellIndex = activeCellIndex;
      notebook.mode = mode;
    }
    return running;
  }
}

async function finish(connection: Connection, reportId: string): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      await stopCapture(connection.id, reportId);
      break;
    } catch (error) {
      // A kernel that was shut down has taken its capture with it, and the report still comes.
      if (error instanceof ApiError && error.status === 404) break;
      // ncu stops only on an idle kernel, and the user may have queued more cells.
      const busy = error instanceof ApiError && error.reason === 'kernel_busy';
      if (!busy || attempt === STOP_ATTEMPTS) throw error;
      await waitForTurn(connection);
    }
  }
  sessionStorage.removeItem(storageKey(connection));
}

async function waitOnClone(connection: Connection): Promise<void> {
  const clone = connection.clone();
  await waitForTurn(clone);
  clone.dispose();
}

function storageKey(connection: Connection): string {
  return `cellsight:capture:${connection.id}`;
}

function selected(notebook: Notebook): Cell[] {
  return notebook.widgets.filter(cell => notebook.isSelectedOrActive(cell));
}

function hasCode({ model }: Cell): boolean {
  return model.type === 'code' && model.sharedModel.getSource().trim() !== '';
}
