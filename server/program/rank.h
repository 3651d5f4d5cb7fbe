/* Which process of a job this one is, as its launcher's variables say. */
#pragma once

#include "base/error.h"

#define JOB_DIGITS 16

/* All zeros is a program on its own. */
typedef struct {
    int number;
    int world_size;
    const char *launcher;
    char job[JOB_DIGITS + 1]; /* Equal for the ranks of one launch; "" if nothing names that. */
    bool may_use_mpi;
    const char *mpi; /* Whose MPI that is, as nsys calls it; NULL if unknown. */
} Rank;

/* The innermost launcher counts. A job of one process is none. */
Rank rank_from_environment(char **environment);

/* Reads "1/4", the value of --rank. */
bool rank_parse(Rank *rank, const char *text, Error **error);

/* Its fields of a manifest. */
json_t *rank_to_json(const Rank *rank);
