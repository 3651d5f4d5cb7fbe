/* The Nsight Compute reader: turns the pages that `ncu --import --csv` prints into an index, and
 * answers queries on it. schema/api/ncu.yaml describes the replies. Its parsers take any bytes. */
#pragma once

#include "base/error.h"

#define NCU_TABLE "launches"

typedef struct NcuIndex NcuIndex;

/* Writes the index of a raw page and a details page, both in base units, the latter with
 * `--print-metric-name=label-name`. False, with errno set, only if it cannot write. */
bool ncu_write_index(GBytes *raw, GBytes *details, int fd);

/* Source, from one launch's source page in the view "cuda,sass" or "sass". */
json_t *ncu_parse_source(GBytes *page);

/* What ncu said on a page that it failed to finish: all before the first row, and each error. */
char *ncu_page_messages(GBytes *page);

/* Whether a report's last block runs past its end. False if it is not known to. */
bool ncu_report_is_truncated(GBytes *report);

/* NULL if the index is missing, cut short or of another version. */
NcuIndex *ncu_open(const char *index_file);

/* Whether the index is free of the zeros that a crash of the machine leaves. Reads all of it. */
bool ncu_verify(const NcuIndex *index);

void ncu_close(NcuIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NcuIndex, ncu_close)

/* Summary, less its `tool`. */
json_t *ncu_summary(const NcuIndex *index);

/* [Launch], the longest first; a negative `limit` for all of them. */
json_t *ncu_launches(const NcuIndex *index, int64_t limit);

/* How many launches come before this one in the report, or -1 and "launch_not_found". */
int64_t ncu_position(const NcuIndex *index, int64_t id, Error **error);

/* LaunchDetails. */
json_t *ncu_launch(const NcuIndex *index, int64_t id, Error **error);
