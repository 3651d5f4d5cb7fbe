subdir('ncu')
subdir('nsys')

sources += files(
  'child.c',
  'identify.c',
  'job.c',
  'job_nsys.c',
)
