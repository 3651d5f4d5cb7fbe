sources += files(
  'cells.c',
  'counter_means.c',
  'functions.c',
  'gpu_launches.c',
  'python_lines.c',
  'ranges.c',
  'rank_tables.c',
  'row_search.c',
  'statistics.c',
  'tables.c',
  'threads.c',
)
