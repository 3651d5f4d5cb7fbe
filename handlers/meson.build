sources += files(
  'analysis.c',
  'doctor.c',
  'kernels.c',
  'reports.c',
  'routes.c',
  'settings.c',
  'status.c',
  'streamers.c',
)
