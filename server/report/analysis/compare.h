/* A verdict on two reports, with the rows that explain it.
 * schema/api/analysis.yaml says what each member means. */
#pragma once

#include "report/analysis/changes.h"
#include "report/analysis/verdict.h"

/* The API's words, NULL-terminated. */
extern const char *const change_kind_words[];

typedef struct {
    ChangeKind kind;
    int64_t count;
} KindCount;

typedef struct {
    const char *tool;
    Judgement judgement;
    GArray *rows;      /* Of Change, the largest first and those within noise last. */
    GArray *kinds;     /* Of KindCount, over all rows. */
    GArray *warnings;  /* Of texts: about either report's manifest. */
    int64_t row_count; /* On all pages. */
    int64_t next;      /* The offset of the next page, or NO_NUMBER. */
} Comparison;

/* One side of a comparison. */
typedef struct {
    const Subject *subject;
    const Summary *summary;
} Contender;

/* With the rows of one of change_kind_words, or of all kinds for NULL, on one page.
 * Fails with "different_tools". */
Comparison *compare_reports(Pool *pool, Contender base, Contender new, const char *kind,
                            Error **error);

/* Leaves only up to `limit` rows, from `offset` on. */
void comparison_keep_page(Comparison *comparison, int64_t offset, int64_t limit);
