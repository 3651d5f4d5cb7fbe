#include "report/analysis/search.h"

#include "base/needle.h"
#include "report/analysis/gpu/range_names.h"
#include "report/shape.h"

/* Marks the names that hold the text as it was typed, or if none does, those with all its words. */
static void match_typed(const NsysIndex *index, const char *typed, bool *names)
{
    g_autoptr(Needle) needle = needle_create(typed);
    size_t count = index_count(index, SECTION_NAMES);
    g_autofree uint8_t *matches = g_new(uint8_t, count);
    Match best = MATCH_WORDS;
    for (uint32_t id = 0; id < count; id++) {
        const Name *name = index_name(index, id);
        Match match = needle_match(needle, index_text(index, name->text));
        if (name->short_text != name->text) {
            Match of_short = needle_match(needle, index_text(index, name->short_text));
            match = MAX(match, of_short);
        }
        matches[id] = (uint8_t)match;
        best = MAX(best, match);
    }
    for (uint32_t id = 0; id < count; id++) {
        names[id] = matches[id] == best;
    }
}

static void match_family(const NsysIndex *index, const char *family, bool *names)
{
    g_autoptr(Pool) scratch = pool_create();
    RangeFamilies families = range_families(scratch, index);
    for (uint32_t id = 0; id < index_count(index, SECTION_NAMES); id++) {
        names[id] = families.of_name[id] != NO_ID &&
                    g_str_equal(family_at(&families, families.of_name[id])->name, family);
    }
}

/* A flag for each label: whether its name matches. */
static bool *match_labels(const NsysIndex *index, const Search *search)
{
    size_t name_count = index_count(index, SECTION_NAMES);
    g_autofree bool *names = g_new0(bool, name_count + 1);
    if (search->folded) {
        match_family(index, search->text, names);
    } else if (search->exact) {
        for (uint32_t id = 0; id < name_count; id++) {
            names[id] = g_str_equal(index_text(index, index_name(index, id)->text), search->text);
        }
    } else if (search->text[0] != '\0') {
        match_typed(index, search->text, names);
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

/* An instant counts where it lies. */
static bool is_within(ReportWindow window, ReportWindow span)
{
    return window_overlap(window, span) > 0 ||
           (span.start_ns >= window.start_ns && span.start_ns < window.end_ns);
}

SearchResult search_events(Pool *pool, const NsysIndex *index, const Search *search,
                           ReportWindow window)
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
        if (matches[MIN(label, labels)] && is_within(window, event_window(index, event))) {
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
