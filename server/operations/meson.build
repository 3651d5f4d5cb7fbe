sources += files(
  'export_operations.c',
  'operation.c',
  'operations.c',
  'set_operations.c',
  'source_operations.c',
)
