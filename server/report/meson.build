subdir('ncu')
subdir('nsys')

sources += files(
  'brief.c',
  'brief_tables.c',
  'cache.c',
  'changes.c',
  'compare.c',
  'csv.c',
  'format.c',
  'hash.c',
  'identify.c',
  'import.c',
  'job.c',
  'job_ncu.c',
  'job_nsys.c',
  'names.c',
  'noise.c',
  'order.c',
  'page.c',
  'report.c',
)
