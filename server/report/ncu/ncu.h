/* The Nsight Compute reader: turns the pages that `ncu --import --csv` prints into an index, and
 * answers queries on it. schema/api/ncu.yaml describes the replies. Its parsers take any bytes. */
#pragma once

#include "base/error.h"

#define NCU_TABLE "launches"

typedef struct NcuIndex NcuIndex;

/* A page, a report or an index as bytes. NULL if it cannot be read. */
GBytes *ncu_map_file(const char *path);

/* Writes the index of a raw page and a details page, both in base units, the latter with
 * `--print-metric-name=label-name`. False, with errno set, only if it cannot write. */
bool ncu_write_index(GBytes *raw, GBytes *details, int fd);

/* Source, from one launch's source page in the view "cuda,sass" or "sass". */
json_t *ncu_parse_source(GBytes *page);

/* Writes a Source for the cache. False, with errno set, if it cannot. */
bool ncu_write_source(const json_t *source, int fd);

/* Reads that back. NULL if it is missing or damaged. */
json_t *ncu_read_source(const char *file);

/* What ncu said on a page that it failed to finish: all before the first row, and each error. */
char *ncu_page_messages(GBytes *page);

/* Whether a report's last block runs past its end. False if it is not known to. */
bool ncu_report_is_truncated(GBytes *report);

/* NULL if the index is missing or of another version, or its overview is damaged. */
NcuIndex *ncu_open(const char *index_file);

/* Whether the launches' details are undamaged too. Reads all of the index. */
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
