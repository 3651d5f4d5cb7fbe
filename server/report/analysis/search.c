#include "report/analysis/search.h"

#include <string.h>

#include "report/shape.h"

/* A flag for each label: whether its name matches. */
static bool *match_labels(const NsysIndex *index, const Search *search)
{
    g_autofree char *valid = g_utf8_make_valid(search->text, -1);
    g_autofree char *needle = g_utf8_casefold(valid, -1);
    size_t name_count = index_count(index, SECTION_NAMES);
    g_autofree bool *names = g_new0(bool, name_count);
    for (uint32_t name = 0; name < name_count; name++) {
        const char *text = index_text(index, index_name(index, name)->text);
        if (search->exact) {
            names[name] = g_str_equal(text, valid);
        } else if (needle[0] != '\0' && g_str_is_ascii(text)) {
            names[name] = strcasestr(text, needle) != NULL;
        } else if (needle[0] != '\0' && g_utf8_validate(text, -1, NULL)) {
            g_autofree char *folded = g_utf8_casefold(text, -1);
            names[name] = strstr(folded, needle) != NULL;
        }
    }
    size_t label_count = index_count(index, SECTION_LABELS);
    bool *labels = g_new0(bool, label_count + 1);
    for (uint32_t label = 0; label < label_count; label++) {
        labels[label] = names[label_name(index, label)];
    }
    return labels;
}

/* A place in the order of matches. */
typedef struct {
    int64_t start_ns;
    int64_t event;
} Place;

static bool is_before(Place a, Place b)
{
    return a.start_ns < b.start_ns || (a.start_ns == b.start_ns && a.event < b.event);
}

/* The matches on one side of the cursor. */
typedef struct {
    int64_t count;
    Place first;
    Place last;
} Side;

static void side_add(Side *side, Place place)
{
    side->first = side->count == 0 || is_before(place, side->first) ? place : side->first;
    side->last = side->count == 0 || is_before(side->last, place) ? place : side->last;
    side->count++;
}

SearchResult search_events(Pool *pool, const NsysIndex *index, const Search *search)
{
    size_t events = index_event_count(index);
    size_t labels = index_count(index, SECTION_LABELS);
    Place cursor = {search->from_ns, -1};
    if (search->from_event >= 0 && (uint64_t)search->from_event < events) {
        /* The event itself belongs to the side that the search leaves. */
        cursor = (Place){event_start(index, (uint32_t)search->from_event),
                         search->from_event + !search->backward};
    }
    g_autofree bool *matches = match_labels(index, search);
    Side before = {0};
    Side after = {0};
    for (uint32_t event = 0; event < events; event++) {
        uint32_t label = event_label(index, event);
        if (matches[MIN(label, labels)]) {
            Place place = {event_start(index, event), event};
            side_add(is_before(place, cursor) ? &before : &after, place);
        }
    }
    int64_t count = before.count + after.count;
    if (count == 0) {
        return (SearchResult){.position = NO_NUMBER};
    }
    Place found = after.count > 0 ? after.first : before.first;
    int64_t position = after.count > 0 ? before.count + 1 : 1;
    if (search->backward) {
        found = before.count > 0 ? before.last : after.last;
        position = before.count > 0 ? before.count : count;
    }
    EventRef *event = pool_new(pool, EventRef);
    *event = event_ref(index, (uint32_t)found.event);
    return (SearchResult){count, position, event};
}

static int compare_longest_first(const void *left, const void *right, void *index)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    int order = compare_numbers(event_duration(index, b), event_duration(index, a));
    return order != 0 ? order : compare_numbers(event_start(index, a), event_start(index, b));
}

static void keep_longest(const NsysIndex *index, GArray *events, size_t limit)
{
    g_array_sort_with_data(events, compare_longest_first, (void *)index);
    g_array_set_size(events, (guint)MIN(events->len, limit));
}

/* An instant counts where it lies. */
static bool is_within(ReportWindow window, ReportWindow span)
{
    return window_overlap(window, span) > 0 ||
           (span.start_ns >= window.start_ns && span.start_ns < window.end_ns);
}

Matches search_longest(Pool *pool, const NsysIndex *index, const Search *search,
                       ReportWindow window, size_t limit)
{
    size_t events = index_event_count(index);
    size_t labels = index_count(index, SECTION_LABELS);
    g_autofree bool *is_match = match_labels(index, search);
    g_autoptr(GArray) longest = g_array_new(false, false, sizeof(uint32_t));
    Matches matches = {.events = pool_list(pool, sizeof(EventRef))};
    for (uint32_t event = 0; event < events; event++) {
        uint32_t label = event_label(index, event);
        if (is_match[MIN(label, labels)] && is_within(window, event_window(index, event))) {
            matches.count++;
            if (g_array_append_val(longest, event)->len > 2 * limit) {
                keep_longest(index, longest, limit);
            }
        }
    }
    keep_longest(index, longest, limit);
    for (guint i = 0; i < longest->len; i++) {
        EventRef event = event_ref(index, g_array_index(longest, uint32_t, i));
        g_array_append_val(matches.events, event);
    }
    return matches;
}
