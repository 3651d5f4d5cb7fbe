/* What a cell's text tells of its lines, as IPython reads them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *text;
    bool is_joined; /* IPython joins it to the `!` or `%` command above, so Python never sees it. */
    bool awaits;    /* It can suspend the cell: it awaits, and not inside a function. */
} CellLine;

typedef struct {
    GStrv texts;
    CellLine *lines; /* By their numbers in the editor, from 1 to `count`. */
    uint32_t count;
} CellText;

void cell_text_init(CellText *text, const char *source);
void cell_text_finish(CellText *text);

/* The editor's number for line `compiled` of what IPython makes of the text below line `above`.
 * Above `count` if there is no such line. */
uint32_t cell_text_number(const CellText *text, uint32_t above, uint32_t compiled);

/* Whether a line, which need not exist, calls the cell magic `name`. */
bool cell_text_is_magic(const CellText *text, uint32_t number, const char *name);

/* The line of the innermost `def` that a line is, or lies in. Zero if there is none. */
uint32_t cell_text_find_def(const CellText *text, uint32_t number);
