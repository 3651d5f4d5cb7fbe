sources += files(
  'bound.c',
  'kernel_totals.c',
  'launch_details.c',
  'launch_source.c',
  'ncu_summary.c',
)
