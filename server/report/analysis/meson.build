subdir('findings')

sources += files(
  'changes.c',
  'compare.c',
  'lookup.c',
  'noise.c',
  'own_tables.c',
  'stats.c',
  'summary.c',
  'tables.c',
  'timeline.c',
)
