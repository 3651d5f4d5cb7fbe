sources += files(
  'folded_row.c',
  'set_compare.c',
  'set_events.c',
  'set_lanes.c',
  'set_summary.c',
  'set_tables.c',
  'set_timeline.c',
)
