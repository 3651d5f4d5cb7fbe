libraries += dependency('libcurl', version: '>=7.61', include_type: 'system')
sources += files(
  'archive.c',
  'blueprint.c',
  'container.c',
  'engine.c',
  'fetch.c',
  'image.c',
  'leftovers.c',
  'ports.c',
  'streamer.c',
  'streamers.c',
)
