subdir('analysis')
subdir('import')
subdir('index')
subdir('ncu')
subdir('present')

sources += files(
  'cache.c',
  'failed_imports.c',
  'format.c',
  'manifest.c',
  'names.c',
  'order.c',
  'queries.c',
  'report.c',
)
