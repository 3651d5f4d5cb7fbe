/** The outputs that stand for a report in a cell, and last in the saved notebook. */
import type { ICodeCellModel } from '@jupyterlab/cells';
import type { IDisplayData, IMimeBundle, IOutput } from '@jupyterlab/nbformat';

import { ApiError, request, toFailure, type Failure, type Report } from '../api';

/** Rejects only if the daemon cannot be reached. A failed report gets outputs that say why. */
export async function fetchOutputs(id: string): Promise<IDisplayData[]> {
  const report = await request<Report & { tool_output: string | null }>(`reports/${id}`);
  const bundles = [await fetchBrief(report)];
  if (report.tool_output?.trim()) bundles.push({ 'text/plain': report.tool_output });
  const metadata = { cellsight: { report_id: id } };
  return bundles.map(data => ({ output_type: 'display_data', data, metadata }));
}

export function isOutage(error: unknown): boolean {
  return error instanceof ApiError && (error.status === 0 || error.status >= 502);
}

export function showsReport(cell: ICodeCellModel, id: string): boolean {
  return cell.outputs.toJSON().some(output => reportIdOf(output) === id);
}

/** Puts `outputs` after the cell's own, in place of any earlier report's. */
export function showOutputs(cell: ICodeCellModel, outputs: IDisplayData[]): void {
  const own = cell.outputs.toJSON().filter(output => !reportIdOf(output));
  if (own.length < cell.outputs.length) cell.outputs.fromJSON(own);
  for (const output of outputs) cell.outputs.add(output);
}

async function fetchBrief(report: Report): Promise<IMimeBundle> {
  if (report.state === 'failed' && report.error) return failed('Profiling failed', report.error);
  try {
    return await request<IMimeBundle>(`reports/${report.id}/brief`);
  } catch (error) {
    if (isOutage(error)) throw error;
    return failed(`${report.name} was written, but could not be read`, toFailure(error));
  }
}

function failed(title: string, { message, hint }: Failure): IMimeBundle {
  const text = `${title}: ${message}\n${hint ?? ''}`.trim();
  return { 'application/vnd.jupyter.stderr': text, 'text/plain': text };
}

function reportIdOf(output: IOutput): string | undefined {
  return (output.metadata as { cellsight?: { report_id?: string } })?.cellsight?.report_id;
}
