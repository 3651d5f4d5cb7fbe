#pragma once

/* The folder of the user's database, for a command that no Jupyter server has told:
 * `<jupyter data dir>/cellsight`, found as jupyter_core finds it on Linux. */
char *data_folder_find(void);
