subdir('analysis')
subdir('import')
subdir('index')
subdir('ncu')
subdir('present')

sources += files(
  'cache.c',
  'format.c',
  'names.c',
  'order.c',
  'queries.c',
  'report.c',
)
