sources += files(
  'range_names.c',
)
