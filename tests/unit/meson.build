# Each folder adds `name: files(...)` to `unit_tests`: one program a name.
unit_tests = {}
subdir('base')
subdir('capture')
subdir('net')
subdir('nsys')
subdir('report')
subdir('streamer')
subdir('tools')

foreach name, program_sources : unit_tests
  test(name, executable('test_' + name, program_sources, dependencies: [core, cmocka]), timeout: 300)
endforeach
