sources += files(
  'find_calls.c',
  'find_gpu.c',
  'find_idle.c',
  'find_no_gpu.c',
  'findings.c',
)
