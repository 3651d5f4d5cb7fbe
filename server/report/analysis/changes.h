/* Pairing the rows of two reports' tables. */
#pragma once

#include "report/analysis/noise.h"

/* A table that takes part in comparisons. */
typedef struct {
    const char *table;
    const char *kind; /* Of its Change rows. */
    Timing timing;
} Compared;

/* Appends to `changes` a Change for each thing in either of a table's two versions. */
void changes_add(json_t *changes, const Compared *compared, const json_t *base_rows,
                 const json_t *new_rows);

/* Puts the largest change first, and those within noise last. */
void changes_order(json_t *changes);

/* How a row of python_lines is named: by its source where that is known. */
char *changes_name_line(const json_t *row);
