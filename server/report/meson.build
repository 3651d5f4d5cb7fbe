sources += files('format.c', 'names.c')
