/* Tables for spreadsheets. */
#pragma once

#include <jansson.h>

/* RFC 4180 text with a column for each key of `rows`, an array of objects; "" for no rows. A text
 * that a spreadsheet could take for a formula gets an apostrophe in front. */
char *csv_from_rows(const json_t *rows);
