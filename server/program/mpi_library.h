/* To trace MPI, nsys opens "libmpi.so" inside the program, which crashes if there is none. Only
 * MPI's development package has that name, so a program is lent a link to the real library. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether MPI can be traced. `whose` is as in Rank. */
bool mpi_library_exists(const char *whose);

/* Takes `environment`, and returns one in which nsys finds the library, if need be by a link below
 * `folder`. */
GStrv mpi_library_lend(GStrv environment, const char *whose, const char *folder);
