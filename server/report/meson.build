subdir('analysis')
subdir('import')
subdir('index')
subdir('present')

sources += files(
  'cache.c',
  'failed_imports.c',
  'format.c',
  'manifest.c',
  'names.c',
  'order.c',
  'report.c',
)
