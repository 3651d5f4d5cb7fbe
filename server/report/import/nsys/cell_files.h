/* Finds the cell behind a Python file name. ipykernel compiles a cell as
 * ".../ipykernel_<pid>/<hash of its source>.py", and some cell magics compile their body under a
 * name of their own, such as "<timed exec>". */
#pragma once

#include "report/import/nsys/cell_text.h"
#include "report/import/nsys/draft.h"

/* The file name of every function that cloudpickle 3.1.3 sends to a worker by value. */
#define PICKLED_PATH "<dynamic-code>"

typedef struct CellFiles CellFiles;

/* Knows the cells and sources of the draft's ReportSource. */
CellFiles *cell_files_create(Draft *draft);
void cell_files_destroy(CellFiles *files);

/* Whether `path` is that of a cell, known or not. */
bool cell_files_is_cell(const char *path);

/* If the frame's path is that of a known cell, sets its file, line and source. The cell then is
 * one of the draft's sources. */
void cell_files_locate(CellFiles *files, Frame *frame);

/* The same for a frame of a cell magic's body or of a cell's pickled function, which becomes a
 * cell's. `outer` is the nearest frame of a cell among its callers, or NULL. False for others. */
bool cell_files_locate_body(CellFiles *files, Frame *frame, const Frame *outer);

/* The text of a located frame's line, or NULL. */
const char *cell_files_line(const CellFiles *files, const Frame *frame);

/* The lines of the known cell with this source, or NULL. */
const CellText *cell_files_text(CellFiles *files, const char *source);

/* A frame at the top level of that cell, which must be known. */
Frame cell_files_frame(CellFiles *files, const char *source, uint32_t line);
