unit_tests += {
  'clock': files('test_clock.c'),
  'database': files('test_database.c', 'folder.c'),
  'files': files('test_files.c', 'folder.c'),
  'process': files('test_process.c'),
}
