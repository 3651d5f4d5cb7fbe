import type { EventKind } from '../../api';

export const EVENT_KINDS: Record<EventKind, string> = {
  cell: 'Cell',
  kernel: 'Kernel',
  copy: 'Memory copy',
  fill: 'Memory fill',
  graph: 'CUDA graph',
  python: 'Python line',
  nvtx: 'NVTX range',
  mark: 'NVTX mark',
  cuda_api: 'CUDA call',
  os_runtime: 'OS runtime call',
};
