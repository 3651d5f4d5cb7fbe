sources += files(
  'alignment.c',
  'arrivals.c',
  'gloo.c',
  'job.c',
  'job_rows.c',
  'kinship.c',
  'late_cause.c',
  'matching.c',
  'rank_time.c',
  'roster.c',
  'straggler.c',
)
