cellsight = executable('cellsight', files('main.c'), dependencies: core, install: true)
