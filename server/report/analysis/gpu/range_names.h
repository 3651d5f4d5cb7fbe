/* The names of NVTX ranges, folded so that the repeats of one range share a name. */
#pragma once

#include "base/pool.h"
#include "report/index/index.h"

/* `text` without PyTorch's fields (", op_id = 7", ", seq = 3", shapes), and with N for each number
 * that stands alone: "Batch 12" becomes "Batch N", while "conv2d" and "blocks.3" stay. It depends
 * on `text` alone, so it matches ranges across reports. */
char *range_name_fold(const char *text);

/* Whether a range is a framework's operator, as opposed to one that a person named. */
bool range_is_operator(const char *text);

/* The ranges whose names fold alike. */
typedef struct {
    const char *name; /* Numbers are kept if all its ranges have the same ones. */
    bool is_operator; /* Whether any of them is. */
} RangeFamily;

typedef struct {
    uint32_t *of_name; /* For each of the index's names, its family; NO_ID if it is no range's. */
    GArray *all;       /* Of RangeFamily. */
} RangeFamilies;

RangeFamilies range_families(Pool *pool, const NsysIndex *index);

bool families_have_operators(const RangeFamilies *families);

static inline const RangeFamily *family_at(const RangeFamilies *families, uint32_t family)
{
    return &g_array_index(families->all, RangeFamily, family);
}
