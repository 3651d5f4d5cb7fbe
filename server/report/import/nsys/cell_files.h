/* Finds the cell behind a Python file name. ipykernel compiles a cell as
 * ".../ipykernel_<pid>/<hash of its source>.py". */
#pragma once

#include "report/import/nsys/draft.h"

typedef struct CellFiles CellFiles;

/* Knows the cells and sources of the draft's ReportSource. */
CellFiles *cell_files_create(Draft *draft);
void cell_files_destroy(CellFiles *files);

/* Whether `path` is that of a cell, known or not. */
bool cell_files_is_cell(const char *path);

/* If the frame's path is that of a known cell, sets its file, line and source. The cell then is
 * one of the draft's sources. */
void cell_files_locate(CellFiles *files, Frame *frame);

/* The text of a located frame's line, or NULL. */
const char *cell_files_line(const CellFiles *files, const Frame *frame);
