sources += files('catalog.c', 'data_folder.c', 'database.c', 'setting_rules.c', 'settings.c')
