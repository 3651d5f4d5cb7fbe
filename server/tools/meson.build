sources += files(
  'ask.c',
  'doctor.c',
  'failure.c',
  'flags.c',
  'help.c',
  'machine.c',
  'places.c',
  'rules.c',
  'tool.c',
  'trial.c',
)
