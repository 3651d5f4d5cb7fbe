/** A notebook's kernel, as Jupyter and the daemon each see it. */
import type { NotebookPanel } from '@jupyterlab/notebook';
import type { Kernel as JupyterKernel } from '@jupyterlab/services';

import { request, type Kernel, type Live } from '../api';

export type Connection = JupyterKernel.IKernelConnection;

/** The kernel's states in which Jupyter drops the cells that are queued. */
export const ENDED = ['restarting', 'autorestarting', 'dead'];

export function connectionOf(panel: NotebookPanel | null): Connection | null {
  return panel?.sessionContext.session?.kernel ?? null;
}

export function kernelOf(panel: NotebookPanel | null, live: Live): Kernel | undefined {
  return live.kernels.get(connectionOf(panel)?.id ?? '');
}

/** Waits behind whatever the kernel has been sent. False if that failed, or the kernel went. */
export async function waitForTurn(connection: Connection): Promise<boolean> {
  try {
    const nothing = { code: '', silent: true, store_history: false, allow_stdin: false };
    return (await connection.requestExecute(nothing).done).content.status === 'ok';
  } catch {
    return false;
  }
}

/** Resolves once the kernel is free. The report follows as an event. */
export async function stopCapture(kernelId: string, reportId: string | null): Promise<void> {
  const body = { report_id: reportId ?? undefined, wait: false };
  await request(`kernels/${kernelId}/stop`, { method: 'POST', body });
}
