sources += files('ask.c', 'failure.c', 'places.c', 'tool.c')
