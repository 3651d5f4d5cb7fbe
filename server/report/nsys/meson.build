subdir('findings')
subdir('import')

sources += files(
  'events.c',
  'index.c',
  'index_file.c',
  'own_tables.c',
  'runs.c',
  'spans.c',
  'stats.c',
  'tables.c',
  'timeline.c',
)
