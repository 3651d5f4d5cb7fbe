cellsight = executable(
  'cellsight',
  files('cli_doctor.c', 'cli_report.c', 'link.c', 'main.c', 'scratch.c', 'serve.c'),
  dependencies: core,
  install: true,
)
