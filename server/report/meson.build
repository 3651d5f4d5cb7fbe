subdir('analysis')
subdir('import')
subdir('index')
subdir('present')
subdir('sets')

sources += files(
  'cache.c',
  'failed_imports.c',
  'format.c',
  'loop_end.c',
  'manifest.c',
  'names.c',
  'order.c',
  'report.c',
  'short_names.c',
  'workload.c',
)

# For its demangler. libzmq needs it too, so it is there even where no C++ compiler is.
libraries += declare_dependency(link_args: '-l:libstdc++.so.6')
