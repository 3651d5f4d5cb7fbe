/* Reads the pages that `ncu --import --csv` prints. The parsers take any bytes. */
#pragma once

#include "report/import/ncu/rows.h"
#include "report/index/ncu/ncu_index.h"
#include "report/index/ncu/record.h"

/* Writes the index of a raw page and a details page, both in base units, the latter with
 * `--print-metric-name=label-name`. False, with errno set, only if it cannot write. */
bool ncu_write_index(GBytes *raw, GBytes *details, int fd);

/* Adds the details page's current row: to `sections` for a metric, else to `rule_results`. */
void details_page_add_row(Pool *pool, const CsvRows *page, GArray *sections, GArray *rule_results);

/* Reads one launch's source page in the view "cuda,sass" or "sass". */
LaunchCode ncu_parse_source(Pool *pool, GBytes *page);

/* Moves the next line of `rest`, with its newline if it has one, into `line`. False at the end. */
bool text_take_line(Text *rest, Text *line);

/* What ncu said on a page that it failed to finish: all before the first row, and each error. */
char *ncu_page_messages(GBytes *page);
