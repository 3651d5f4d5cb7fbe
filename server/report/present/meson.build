sources += files(
  'brief.c',
  'brief_tables.c',
  'csv.c',
  'page.c',
)
