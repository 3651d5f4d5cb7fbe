sources += files('catalog.c', 'database.c', 'setting_rules.c', 'settings.c')
