/* Turns Python samples into lines of the user's own code. */
#pragma once

#include "report/import/nsys/draft.h"

/* The name of the samples' NVTX domain, and the key of their JSON. */
#define PYTHON_SAMPLE_KEY "Python Periodic Sampling"

typedef struct PythonReader PythonReader;

PythonReader *python_reader_create(Draft *draft);
void python_reader_destroy(PythonReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PythonReader, python_reader_destroy)

/* The label of the line that a mark's JSON counts for. NO_ID if it is no sample, or if none of the
 * user's code was on the stack, as in Jupyter's own threads. */
uint32_t python_reader_label(PythonReader *reader, const char *json);
