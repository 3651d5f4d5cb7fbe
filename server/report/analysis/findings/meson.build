sources += files(
  'allocation_loop.c',
  'blocking_sync.c',
  'dominant_kernel.c',
  'evidence.c',
  'exposed_communication.c',
  'finding_rules.c',
  'gpu_idle.c',
  'hot_line.c',
  'no_gpu_data.c',
  'opaque_graphs.c',
  'pageable_copies.c',
  'tiny_kernels.c',
)
