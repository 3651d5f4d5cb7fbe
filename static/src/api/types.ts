/** The API's objects, as schema/openapi.yaml describes them. */

export type Tool = 'nsys' | 'ncu';

export const TOOL_NAMES: Record<Tool, string> = { nsys: 'Nsight Systems', ncu: 'Nsight Compute' };

/** The file names of each tool's finished reports end in these. */
export const REPORT_EXTENSIONS: Record<Tool, string[]> = {
  nsys: ['.nsys-rep', '.qdrep'],
  ncu: ['.ncu-rep', '.ncu-repz'],
};

export interface Failure {
  message: string;
  reason: string;
  hint?: string | null;
}

export interface Status {
  version: string;
  pid: number;
  tools: Record<Tool, { path: string; version: string } | null>;
  warnings: string[];
  gui: boolean;
}

export interface Kernel {
  id: string;
  tool: Tool | null;
  args: string[];
  /** The part of `args` that acts on each capture. */
  capture_args?: string[];
  next: { tool: Tool | null; args: string[] } | null;
  state: 'off' | 'ready' | 'collecting' | 'finishing';
  report_id: string | null;
  /** Why the last launch under a tool failed. */
  error: Failure | null;
}

export interface Report {
  id: string;
  tool: Tool;
  name: string;
  /** For Jupyter's contents API; null outside its root. */
  path: string | null;
  file: string;
  created: string;
  size: number | null;
  state: 'working' | 'ready' | 'failed';
  index_state: 'none' | 'working' | 'ready' | 'failed';
  error: Failure | null;
  origin: 'api' | 'magic' | 'file';
  kernel_id: string | null;
  notebook: string | null;
  cell_id: string | null;
  source: string | null;
  args: string[] | null;
  synced: boolean | null;
  previous_id: string | null;
}

export interface ReportPage {
  reports: Report[];
  next: string | null;
}

export interface Progress {
  report_id: string;
  stage: string;
  fraction: number | null;
}

export interface ToolSettings {
  installationPath?: string;
  args?: string;
}

export interface Settings extends Partial<Record<Tool, ToolSettings>> {
  ui?: { enabled?: boolean } & Record<string, unknown>;
}

/** A message on the `events` WebSocket. */
export type ServerEvent =
  | { type: 'snapshot'; kernels: Kernel[]; reports: Report[]; settings: Settings }
  | { type: 'kernel'; kernel: Kernel }
  | { type: 'kernel_removed'; id: string }
  | { type: 'report'; report: Report }
  | { type: 'report_removed'; id: string }
  | ({ type: 'progress' } & Progress)
  | { type: 'settings'; settings: Settings };
