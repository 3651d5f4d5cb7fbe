/* Finds the cell behind a Python file name. ipykernel compiles a cell as
 * ".../ipykernel_<pid>/<hash of its source>.py". */
#pragma once

#include "base/json.h"
#include "report/import/nsys/draft.h"

typedef struct CellFiles CellFiles;

/* `cells` and `sources` are ReportSource's, and must outlive the result. */
CellFiles *cell_files_create(const json_t *cells, const json_t *sources);
void cell_files_destroy(CellFiles *files);

/* Whether `path` is that of a cell, known or not. */
bool cell_files_is_cell(const char *path);

typedef struct {
    const char *title; /* "Cell [3]" or the like; the path itself for an unknown file. */
    uint32_t number;   /* As the cell's editor counts. */
    const char *text;  /* Or NULL. */
} CellLine;

/* The line that Python reports as `number` of `path`. Its cell then counts as used. */
CellLine cell_files_locate(CellFiles *files, const char *path, uint32_t number);

/* Adds each used cell to the draft's sources. */
void cell_files_store_used(const CellFiles *files, Draft *draft);
