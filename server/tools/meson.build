sources += files(
  'ask.c',
  'doctor.c',
  'failure.c',
  'flags.c',
  'gpu_probe.c',
  'help.c',
  'kind.c',
  'machine.c',
  'ncu_framing.c',
  'places.c',
  'rules.c',
  'tool.c',
  'trial.c',
)
libraries += dependency('dl')
