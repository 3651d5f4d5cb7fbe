#pragma once

/* `cellsight export FILE... --html OUT --perfetto OUT`. `argv[0]` is the subcommand's own word. */
int cli_export(int argc, char **argv);
