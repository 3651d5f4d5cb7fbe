unit_tests += {
  'net_streams': files('test_streams.c', '../base/folder.c'),
}
