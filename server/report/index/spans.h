/* Lists of intervals in memory: a GArray of Span. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/pool.h"
#include "report/window.h"

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t label;
    uint32_t link;
} Span;

GArray *spans_create(void);

static inline Span *spans_at(const GArray *spans, size_t position)
{
    return &g_array_index(spans, Span, position);
}

static inline void spans_add(GArray *spans, Span span)
{
    g_array_append_val(spans, span);
}

/* By start, the longest first among equals. Stable, and quick on input that is mostly in order. */
void spans_sort(GArray *spans);

/* Sorts, and joins whatever overlaps or touches. Gives the time that they cover. */
int64_t spans_unite(GArray *spans);

/* The parts of `spans` outside `holes`. Both must be united. */
GArray *spans_subtract(const GArray *spans, const GArray *holes);

/* The bounds of united spans; zeros if there are none. */
ReportWindow spans_bounds(const GArray *spans);

/* United spans, prepared to say how much of any window they cover. */
typedef struct {
    GArray *spans;
    int64_t *before_ns; /* The time covered before each span, and in all. */
    int64_t total_ns;
} Cover;

/* Takes `spans`, which must be united. */
void cover_init(Cover *cover, GArray *spans);
void cover_finish(Cover *cover);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cover, cover_finish)

/* Takes `spans`, and unites them. It lives in `pool`. */
const Cover *cover_create(Pool *pool, GArray *spans);

/* The first span that ends after `time_ns`, or NULL. `from` is NULL or the result for an earlier
 * time, which makes a walk in time order quick. */
const Span *cover_next(const Cover *cover, int64_t time_ns, const Span *from);

/* How much of `window` is covered. `cursor` starts as NULL, and serves windows in time order. */
int64_t cover_within(const Cover *cover, ReportWindow window, const Span **cursor);
