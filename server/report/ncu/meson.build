sources += files(
  'container.c',
  'details.c',
  'index.c',
  'launches.c',
  'lines.c',
  'messages.c',
  'rows.c',
  'source.c',
  'summary.c',
)
