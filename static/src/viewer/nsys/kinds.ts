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
  mpi: 'MPI call',
  openmp: 'OpenMP region',
  openacc: 'OpenACC event',
  library: 'Library call',
  page_fault: 'Page fault',
  cuda_overhead: "CUDA's overhead",
  profiler_overhead: "nsys's overhead",
  os_runtime: 'OS runtime call',
};
