unit_tests += {'rank': files('test_rank.c', '../base/folder.c')}
