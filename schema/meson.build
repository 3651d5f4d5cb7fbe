# Append only: a migration's place in this list is the database version that it makes.
migrations = files(
  'migrations/001-settings-and-reports.sql',
  'migrations/002-links-and-fingerprints.sql',
  'migrations/003-baselines.sql',
)

sources += custom_target(
  'embedded.c',
  output: 'embedded.c',
  input: ['embed.py', 'settings.json', migrations],
  command: [find_program('python3'), '@INPUT@'],
  capture: true,
)
