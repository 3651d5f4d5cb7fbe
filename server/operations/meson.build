sources += files('export_operations.c', 'operation.c', 'operations.c', 'source_operations.c')
