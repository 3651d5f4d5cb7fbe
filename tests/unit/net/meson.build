unit_tests += {
  'net_broadcast': files('test_broadcast.c', '../base/folder.c'),
  'net_streams': files('test_streams.c', '../base/folder.c'),
}
