sources += files(
  'mpi_library.c',
  'program.c',
  'program_ncu.c',
  'program_place.c',
  'program_plan.c',
  'program_runs.c',
  'rank.c',
  'rank_name.c',
  'relay.c',
)
