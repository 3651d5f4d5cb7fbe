# Part of the ThreadSanitizer build alone.
sources += files('annotations.c')

wraps = []
foreach line : import('fs').read('annotations.c').split('\n')
  if line.startswith('WRAP(')
    wraps += '-Wl,--wrap=' + line.substring(5).split(',')[0]
  endif
endforeach
libraries += declare_dependency(link_args: wraps)
