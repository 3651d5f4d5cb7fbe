sources += files(
  'launch_details.c',
  'launch_source.c',
  'ncu_summary.c',
)
