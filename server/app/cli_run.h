/* `cellsight run -- COMMAND`, and `cellsight run NOTEBOOK`, which is handed to Python. */
#pragma once

/* For a program that has started, it ends as the program did. */
int cli_run(int argc, char **argv);
