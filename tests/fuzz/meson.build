# `./dev fuzz` links these with libFuzzer. Other builds only compile them, so that they stay sound.
fuzzing = '-fsanitize=fuzzer-no-link' in get_option('c_args')

foreach name : ['arguments', 'index', 'manifest', 'ncu_csv', 'payload', 'routes', 'texts', 'wire']
  target = files('fuzz_' + name + '.c')
  if name == 'index'
    target += files('../unit/nsys/every_query.c')
  elif name == 'arguments'
    target += files('../../server/app/cli_run_line.c', '../../server/app/cli_call.c')
  endif
  if fuzzing
    executable('fuzz_' + name, target, 'fuzz.c', dependencies: core, link_args: '-fsanitize=fuzzer')
  else
    static_library('fuzz_' + name, target, 'fuzz.c', dependencies: core)
  endif
endforeach

executable('seed_index', 'seed_index.c', '../unit/nsys/sample_index.c', dependencies: [core, cmocka])
