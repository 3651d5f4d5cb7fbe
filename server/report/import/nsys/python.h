/* Turns Python samples into stacks, and finds the line of the user's own code in each. */
#pragma once

#include "report/import/nsys/draft.h"
#include "report/import/nsys/payload.h"

typedef struct PythonReader PythonReader;

/* Scans the tables that payload.h names. */
PythonReader *python_reader_create(Draft *draft);
void python_reader_destroy(PythonReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PythonReader, python_reader_destroy)

/* Whether a blob that can be read is the backtrace of a CUDA call, rather than a periodic sample.
 */
bool python_is_backtrace(PythonReader *reader, Value blob);

/* Each sets `site` to that of a mark's stack, or to NO_ID if that is empty. False if the mark is no
 * sample that can be read; JSON that does not parse counts as a loss. */
bool python_read_blob(PythonReader *reader, Value blob, uint32_t *site);
bool python_read_json(PythonReader *reader, const char *json, uint32_t *site);

/* The label of the line that a stack counts for. NO_ID if none of the user's code is on it, as in
 * Jupyter's own threads. */
uint32_t python_line_label(PythonReader *reader, uint32_t site);

/* awaits_place, with the reader's cells. */
void python_place_awaits(PythonReader *reader, DraftThread *thread);
