subdir('nsys')

sources += files('format.c', 'names.c')
