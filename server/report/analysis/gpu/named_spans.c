#include "report/analysis/gpu/named_spans.h"

const char *name_short_text(const NsysIndex *index, uint32_t name)
{
    return index_text(index, index_name(index, name)->short_text);
}

bool *names_matching(const NsysIndex *index, EventKind kind, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    bool *flags = g_new0(bool, index_count(index, SECTION_NAMES));
    for (uint32_t name = 0; name < index_count(index, SECTION_NAMES); name++) {
        flags[name] = name_kind(index, name) == kind &&
                      g_regex_match(regex, name_short_text(index, name), 0, NULL);
    }
    return flags;
}

bool names_any(const NsysIndex *index, const bool *flags)
{
    return memchr(flags, true, index_count(index, SECTION_NAMES)) != NULL;
}

void spans_add_named(GArray *spans, const NsysIndex *index, const bool *flags)
{
    bool wanted[LANE_KIND_COUNT] = {0};
    for (uint32_t name = 0; name < index_count(index, SECTION_NAMES); name++) {
        wanted[event_kind_lane(name_kind(index, name))] |= flags[name];
    }
    for (uint32_t i = 0; i < index->overview.shown_lanes; i++) {
        const Lane *lane = index_lane(index, i);
        Run run = wanted[lane->kind] ? lane->run : (Run){0, 0};
        for (uint32_t event = run.first; event < run_end(run); event++) {
            if (flags[event_name(index, event)]) {
                ReportWindow span = event_window(index, event);
                spans_add(spans, (Span){span.start_ns, span.end_ns, i, event});
            }
        }
    }
}
