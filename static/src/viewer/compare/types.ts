/** What the viewer uses of Comparison in schema/api/analysis.yaml. */

export interface Difference {
  base_ns: number | null;
  new_ns: number | null;
  delta_ns: number;
  noise_ns: number;
  speedup: number | null;
  change: 'faster' | 'slower' | 'same' | 'appeared' | 'gone';
}

export interface Measure extends Difference {
  id: string;
  label: string;
}

export const CHANGE_KINDS = {
  kernel: 'Kernels',
  graph: 'Graphs',
  memory: 'Copies',
  nvtx: 'NVTX',
  cuda_api: 'CUDA API',
  line: 'Lines',
};

export interface Change extends Difference {
  kind: keyof typeof CHANGE_KINDS;
  name: string;
  short_name: string;
  base_name: string | null;
  base_count: number;
  new_count: number;
}

export interface Comparison {
  verdict: 'faster' | 'slower' | 'unclear';
  /** Its first sentence is the verdict alone. */
  message: string;

  measures: Measure[];
  rows: Change[];
}
