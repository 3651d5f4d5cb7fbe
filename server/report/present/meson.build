subdir('share')

sources += files(
  'brief.c',
  'brief_measures.c',
  'brief_ranks.c',
  'brief_source.c',
  'brief_tables.c',
  'brief_verdict.c',
  'csv.c',
  'document.c',
  'excerpts.c',
  'json_writer.c',
  'page.c',
  'reply_shapes.c',
  'set_json.c',
  'timeline_json.c',
)
