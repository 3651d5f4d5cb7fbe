sources += files(
  'analysis_routes.c',
  'doctor_routes.c',
  'kernels_routes.c',
  'reports_routes.c',
  'routes.c',
  'sets_routes.c',
  'settings_routes.c',
  'status_routes.c',
  'streamers_routes.c',
)
