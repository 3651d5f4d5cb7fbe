sources += files(
  'ask.c',
  'failure.c',
  'flags.c',
  'help.c',
  'places.c',
  'rules.c',
  'tool.c',
  'trial.c',
)
