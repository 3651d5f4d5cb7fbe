# These run under the tools, whose preloaded libraries a sanitizer cannot live with.
handover = executable(
  'cellsight-handover',
  'handover.c',
  override_options: ['b_sanitize=none'],
  install: true,
)
runner = executable(
  'cellsight-runner',
  'runner.c',
  include_directories: includes,
  override_options: ['b_sanitize=none'],
  install: true,
)

cellsight = executable(
  'cellsight',
  files(
    'channel.c',
    'cli_ask.c',
    'cli_call.c',
    'cli_doctor.c',
    'cli_export.c',
    'cli_list.c',
    'cli_report.c',
    'cli_run.c',
    'cli_run_line.c',
    'cli_run_result.c',
    'export_file.c',
    'main.c',
    'own_daemon.c',
    'own_signals.c',
    'python.c',
    'scratch.c',
    'serve.c',
    'supervisor.c',
  ),
  dependencies: core,
  link_depends: [handover, runner],
  install: true,
)
