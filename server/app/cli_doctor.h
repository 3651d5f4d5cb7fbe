/* `cellsight doctor`. */
#pragma once

/* Prints the doctor's checks. Exits with 1 if one fails, and with 2 for wrong usage. */
int cli_doctor(int argc, char **argv);
