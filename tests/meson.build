cmocka = dependency('cmocka', required: get_option('tests'), include_type: 'system')
if cmocka.found()
  subdir('unit')
  subdir('fuzz')
endif
