/* `cellsight serve`: the daemon, as the mount starts it. */
#pragma once

int cli_serve(int argc, char **argv);
