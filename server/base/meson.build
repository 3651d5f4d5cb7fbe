sources += files(
  'cancel.c',
  'clock.c',
  'error.c',
  'files.c',
  'json.c',
  'log.c',
  'needle.c',
  'pool.c',
  'proc.c',
  'process.c',
  'workers.c',
)
