#include "report/index/spans.h"

#include "report/index/sort.h"

GArray *spans_create(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Span));
}

static bool precedes(const void *left, const void *right)
{
    const Span *a = left;
    const Span *b = right;
    return a->start_ns < b->start_ns || (a->start_ns == b->start_ns && a->end_ns > b->end_ns);
}

void spans_sort(GArray *spans)
{
    sort_items(spans->data, spans->len, sizeof(Span), precedes);
}

int64_t spans_unite(GArray *spans)
{
    spans_sort(spans);
    guint kept = 0;
    int64_t total_ns = 0;
    for (guint i = 0; i < spans->len; i++) {
        Span span = *spans_at(spans, i);
        Span *last = kept > 0 ? spans_at(spans, kept - 1) : NULL;
        if (!last || span.start_ns > last->end_ns) {
            total_ns += span.end_ns - span.start_ns;
            *spans_at(spans, kept++) = span;
        } else if (span.end_ns > last->end_ns) {
            total_ns += span.end_ns - last->end_ns;
            last->end_ns = span.end_ns;
        }
    }
    g_array_set_size(spans, kept);
    return total_ns;
}

GArray *spans_subtract(const GArray *spans, const GArray *holes)
{
    GArray *rest = spans_create();
    guint next = 0;
    for (guint i = 0; i < spans->len; i++) {
        Span span = *spans_at(spans, i);
        for (; next < holes->len && spans_at(holes, next)->start_ns < span.end_ns; next++) {
            const Span *hole = spans_at(holes, next);
            if (hole->start_ns > span.start_ns) {
                spans_add(rest, (Span){span.start_ns, hole->start_ns, span.label, span.link});
            }
            span.start_ns = MAX(span.start_ns, hole->end_ns);
            if (hole->end_ns > span.end_ns) {
                break; /* It may reach into the next span too. */
            }
        }
        if (span.start_ns < span.end_ns) {
            spans_add(rest, span);
        }
    }
    return rest;
}

ReportWindow spans_bounds(const GArray *spans)
{
    if (spans->len == 0) {
        return (ReportWindow){0, 0};
    }
    return (ReportWindow){spans_at(spans, 0)->start_ns, spans_at(spans, spans->len - 1)->end_ns};
}

void cover_init(Cover *cover, GArray *spans)
{
    *cover = (Cover){spans, g_new(int64_t, (size_t)spans->len + 1), 0};
    for (guint i = 0; i < spans->len; i++) {
        cover->before_ns[i] = cover->total_ns;
        cover->total_ns += spans_at(spans, i)->end_ns - spans_at(spans, i)->start_ns;
    }
    cover->before_ns[spans->len] = cover->total_ns;
}

void cover_finish(Cover *cover)
{
    g_clear_pointer(&cover->spans, g_array_unref);
    g_clear_pointer(&cover->before_ns, g_free);
}

static void cover_destroy(void *cover)
{
    cover_finish(cover);
    g_free(cover);
}

const Cover *cover_create(Pool *pool, GArray *spans)
{
    Cover *cover = g_new(Cover, 1);
    spans_unite(spans);
    cover_init(cover, spans);
    return pool_keep(pool, cover, cover_destroy);
}

const Span *cover_next(const Cover *cover, int64_t time_ns, const Span *from)
{
    size_t low = from ? (size_t)(from - spans_at(cover->spans, 0)) : 0;
    size_t high = low;
    for (size_t step = 1;
         high < cover->spans->len && spans_at(cover->spans, high)->end_ns <= time_ns; step *= 2) {
        low = high + 1;
        high = MIN(high + step, cover->spans->len);
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (spans_at(cover->spans, middle)->end_ns > time_ns) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low < cover->spans->len ? spans_at(cover->spans, low) : NULL;
}

int64_t cover_within(const Cover *cover, ReportWindow window, const Span **cursor)
{
    const Span *first = cover_next(cover, window.start_ns, *cursor);
    *cursor = first ? first : *cursor;
    if (!first || first->start_ns >= window.end_ns || window.end_ns <= window.start_ns) {
        return 0;
    }
    const Span *base = spans_at(cover->spans, 0);
    const Span *last = cover_next(cover, window.end_ns, first);
    int64_t from_ns = cover->before_ns[first - base] + MAX(0, window.start_ns - first->start_ns);
    if (!last) {
        return cover->total_ns - from_ns;
    }
    return cover->before_ns[last - base] + MAX(0, window.end_ns - last->start_ns) - from_ns;
}
