sources += files('operation.c', 'operations.c', 'source_operations.c')
