subdir('ncu')

sources += files(
  'column.c',
  'counters.c',
  'environment.c',
  'hash.c',
  'index.c',
  'index_file.c',
  'kinds.c',
  'runs.c',
  'spans.c',
  'stacks.c',
  'stats.c',
  'thread_lanes.c',
)

libraries += dependency('libxxhash', version: '>=0.8', include_type: 'system')
