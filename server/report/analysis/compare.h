/* Whether a change helped. schema/api/analysis.yaml says what each member means. */
#pragma once

#include "report/analysis/changes.h"
#include "report/analysis/summary.h"

typedef enum {
    VERDICT_UNCLEAR,
    VERDICT_FASTER,
    VERDICT_SLOWER,
} Verdict;

/* The API's words, each list NULL-terminated. */
extern const char *const verdict_words[];
extern const char *const change_kind_words[];

/* One of the totals that both reports have. */
typedef struct {
    const char *id;
    const char *label;
    Difference difference;
} Total;

typedef struct {
    ChangeKind kind;
    int64_t count;
} KindCount;

typedef struct {
    const char *tool;
    Verdict verdict;
    const char *message;
    const Total *measure; /* The one that decided; NULL if the reports share none. */
    GArray *measures;     /* Of Total. */
    GArray *rows;         /* Of Change, the largest first and those within noise last. */
    GArray *kinds;        /* Of KindCount, over all rows. */
    GArray *warnings;     /* Of texts: about either report's manifest. */
    int64_t row_count;    /* On all pages. */
    int64_t next;         /* The offset of the next page, or NO_NUMBER. */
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

/* The verdict alone, with no rows, from two summaries of one tool. */
Comparison *compare_summaries(Pool *pool, const Summary *base, const Summary *new);

/* Leaves only up to `limit` rows, from `offset` on. */
void comparison_keep_page(Comparison *comparison, int64_t offset, int64_t limit);
