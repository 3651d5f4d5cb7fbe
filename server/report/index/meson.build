subdir('ncu')

sources += files(
  'hash.c',
  'index.c',
  'index_file.c',
  'runs.c',
  'spans.c',
  'stats.c',
)
