unit_tests += {
  'net_events': files('test_events.c', '../base/folder.c'),
  'net_streams': files('test_streams.c', '../base/folder.c'),
}
