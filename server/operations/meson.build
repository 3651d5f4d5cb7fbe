sources += files('operation.c', 'operations.c')
