#pragma once

/* `cellsight ask OPERATION NAME=VALUE...`, which the Python API and the MCP server run: any row of
 * the table of operations, with files for reports. A report's parameter is repeated for the ranks
 * of one job, and `nsys` and `ncu` say where the tools are. An error is printed as JSON. */
int cli_ask(int argc, char **argv);
