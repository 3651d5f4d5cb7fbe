# Each folder adds `name: files(...)` to `unit_tests`: one program a name.
unit_tests = {}
subdir('base')
subdir('capture')
subdir('net')
subdir('nsys')
subdir('program')
subdir('report')
subdir('streamer')
subdir('tools')
if get_option('b_sanitize') == 'thread'
  unit_tests += {'tsan_detection': files('../tsan/test_detection.c', 'base/folder.c')}
endif

foreach name, program_sources : unit_tests
  test(name, executable('test_' + name, program_sources, dependencies: [core, cmocka]), timeout: 300)
endforeach
