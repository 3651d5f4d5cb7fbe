unit_tests += {
  'journal': files('test_journal.c', '../base/folder.c'),
  'message': files('test_message.c'),
  'outputs': files('test_outputs.c'),
}
