unit_tests += {
  'cache': files('test_cache.c'),
  'compare': files('test_compare.c'),
  'ncu_pages': files('test_ncu_pages.c'),
  'ncu_rates': files('test_ncu_rates.c'),
  'wording': files('test_wording.c'),
}
