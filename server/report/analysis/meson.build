subdir('findings')

sources += files(
  'changes.c',
  'compare.c',
  'lookup.c',
  'noise.c',
  'own_tables.c',
  'summary.c',
  'tables.c',
  'timeline.c',
)
