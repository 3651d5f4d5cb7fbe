sources += files(
  'gpu_launch.c',
  'ncu_index.c',
  'record.c',
)
