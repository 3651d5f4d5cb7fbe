import type { Tool } from './types';

export const TOOL_NAMES: Record<Tool, string> = { nsys: 'Nsight Systems', ncu: 'Nsight Compute' };

/** The file names of each tool's finished reports end in these. */
export const REPORT_EXTENSIONS: Record<Tool, string[]> = {
  nsys: ['.nsys-rep', '.qdrep'],
  ncu: ['.ncu-rep', '.ncu-repz'],
};
