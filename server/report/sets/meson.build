sources += files('report_set.c', 'set_files.c')
