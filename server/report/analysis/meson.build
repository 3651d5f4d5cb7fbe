subdir('findings')
subdir('gpu')
subdir('ncu')
subdir('python')
subdir('ranks')
subdir('sets')
subdir('stacks')
subdir('tables')

sources += files(
  'annotated_source.c',
  'changes.c',
  'compare.c',
  'event_details.c',
  'finding.c',
  'io_use.c',
  'kernel_filter.c',
  'lanes.c',
  'measurement.c',
  'noise.c',
  'search.c',
  'subject.c',
  'summary.c',
  'timeline.c',
  'totals.c',
  'unread_notes.c',
  'verdict.c',
)
