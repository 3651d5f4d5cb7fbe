sources += files(
  'communication.c',
  'launch_owners.c',
  'named_spans.c',
  'one_time.c',
  'range_names.c',
  'step_launches.c',
  'step_ranges.c',
  'steps.c',
  'steps_summary.c',
)
