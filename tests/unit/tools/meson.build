unit_tests += {
  'failure': files('test_failure.c'),
  'flags': files('test_flags.c'),
  'machine': files('test_machine.c'),
  'tool': files('test_tool.c'),
}
