unit_tests += {
  'failure': files('test_failure.c'),
  'flags': files('test_flags.c'),
  'tool': files('test_tool.c'),
}
