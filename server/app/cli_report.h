/* The subcommands that read reports without Jupyter. `argv[0]` is the subcommand's own word. */
#pragma once

/* `cellsight report FILE...`. */
int cli_report(int argc, char **argv);

/* `cellsight compare BASE NEW`. Like diff, it exits with 1 for "slower" and 2 for trouble. */
int cli_compare(int argc, char **argv);

/* `cellsight import FOLDER`, which only report_open runs. */
int cli_import(int argc, char **argv);
