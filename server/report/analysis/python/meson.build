sources += files(
  'activity.c',
  'cell_listing.c',
  'computing.c',
  'critical_path.c',
  'own_lines.c',
  'python_time.c',
)
