/** Looking at a report's file before acting on it. */
import { ApiError, request } from './request';
import type { Report } from './types';

/** The report as it is now. If its file has changed or gone, the daemon tells every page. */
export function fetchReport(id: string, signal?: AbortSignal): Promise<Report> {
  return request<Report>(`reports/${id}`, { signal });
}

/** Like `fetchReport`, but fails with the cause if the report has no file. */
export async function requireFile(id: string): Promise<Report> {
  const report = await fetchReport(id);
  if (report.state === 'failed' && report.error) throw new ApiError(report.error);
  return report;
}

export function hasLostFile({ state, error }: Report): boolean {
  return state === 'failed' && error?.reason === 'file_not_found';
}
