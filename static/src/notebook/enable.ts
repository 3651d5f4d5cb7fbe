/**
 * Putting a notebook's kernel under a tool, and taking it out.
 *
 * The daemon checks the request and arms the next start; the notebook then restarts its kernel
 * in the usual way, which also resets its widgets, pending cells and debugger.
 */
import { Dialog, Notification, showDialog } from '@jupyterlab/apputils';
import type { NotebookPanel } from '@jupyterlab/notebook';

import { request, toFailure, TOOL_NAMES } from '../api';
import type { Failure, Kernel, Live, Status, Tool } from '../api';
import { formatWords } from '../ui/format';
import { askFlags, type FlagChoice } from './flags';
import { connectionOf, kernelOf, waitForTurn } from './kernel';

const RESTART_WARNING = 'The kernel restarts, and all of its variables are lost.';
const EXAMPLES: Record<Tool, string> = { nsys: '--trace=cuda,nvtx,osrt', ncu: '--set full' };

const OPERATORS: FlagChoice = {
  name: '--pytorch',
  on: 'autograd-nvtx',
  off: 'none',
  label: "Record PyTorch's operators (needs CUDA; adds time to each one)",
};

/** A tool that cannot be asked has none. Enabling it then says what is wrong. */
async function choicesFor(tool: Tool): Promise<FlagChoice[]> {
  const known = await request<{ flags: string[] }>(`tools/${tool}/flags`).catch(() => null);
  return known?.flags.includes(OPERATORS.name) ? [OPERATORS] : [];
}

export async function enable(panel: NotebookPanel, live: Live, tool: Tool): Promise<void> {
  const id = connectionOf(panel)?.id;
  const running = kernelOf(panel, live);
  const found = (await request<Status>('status')).tools[tool];
  const choices = found && tool === 'nsys' ? await choicesFor(tool) : [];
  const saved = live.settings[tool]?.args ?? '';
  const chosen = running?.next ?? running;
  let flags: string | null = chosen?.tool === tool ? formatWords(chosen.args) : saved;
  // A kernel with no flags of its own follows the settings, now and when they change.
  const isSaved = (text: string) => text.trim() === saved.trim();
  let failure: Failure | undefined;
  let kernel: Kernel | undefined;
  while (!kernel) {
    flags = await askFlags({
      title: `Profiling with ${TOOL_NAMES[tool]}`,
      tool,
      flags,
      example: EXAMPLES[tool],
      help: found ? `Version ${found.version}, at ${found.path}` : `No usable ${tool} was found.`,
      choices,
      warning: RESTART_WARNING,
      accept: 'Restart Kernel',
      failure,
    });
    if (flags === null) return;
    try {
      kernel = await arm(`kernels/${id}/enable`, { tool, args: isSaved(flags) ? null : flags });
    } catch (error) {
      failure = toFailure(error);
    }
  }
  await restart(panel, kernel, `${TOOL_NAMES[tool]} is on. Select cells and press the stopwatch.`);
}

export async function disable(panel: NotebookPanel, live: Live): Promise<void> {
  const kernel = kernelOf(panel, live);
  if (kernel?.tool) {
    const answer = await showDialog({
      title: `Disable ${TOOL_NAMES[kernel.tool]}?`,
      body: RESTART_WARNING,
      buttons: [Dialog.cancelButton(), Dialog.warnButton({ label: 'Restart Kernel' })],
    });
    if (!answer.button.accept) return;
  }
  await restart(panel, await arm(`kernels/${kernel?.id}/disable`, {}), 'Profiling is off.');
}

function arm(route: string, body: object): Promise<Kernel> {
  return request<Kernel>(route, { method: 'POST', body: { ...body, restart: false } });
}

/** A start that fails is announced by the kernel's `error`, as it is for any other restart. */
async function restart(panel: NotebookPanel, armed: Kernel, success: string): Promise<void> {
  const { next, id } = armed;
  if (next) {
    const notice = Notification.emit('Restarting the kernel…', 'in-progress', { autoClose: false });
    try {
      await panel.sessionContext.restartKernel();
      const connection = connectionOf(panel);
      if (connection) await waitForTurn(connection);
      if ((await request<Kernel>(`kernels/${id}`)).tool !== next.tool) return;
    } finally {
      Notification.dismiss(notice);
    }
  }
  Notification.success(success, { autoClose: 5000 });
}
