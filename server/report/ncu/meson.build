sources += files(
  'details.c',
  'framing.c',
  'index.c',
  'launches.c',
  'lines.c',
  'messages.c',
  'rows.c',
  'source.c',
  'summary.c',
)
