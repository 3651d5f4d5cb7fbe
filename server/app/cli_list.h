#pragma once

/* `cellsight list`: the user's reports, as `GET reports` gives them. */
int cli_list(int argc, char **argv);
